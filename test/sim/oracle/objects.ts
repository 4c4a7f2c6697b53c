// Facts about objects, worked out without any of the engine's code.
import { originOf } from '../canary.js';
import { type History, keyOf } from './history.js';

export const isLeaving = ({ metadata }) => metadata.deletionTimestamp !== undefined;
export const hasStopped = (pod) => ['Succeeded', 'Failed'].includes(pod.status?.phase);
export const holds = ({ status }, type) => status?.conditions?.some((it) => it.type === type && it.status === 'True');
export const podSpecOf = ({ kind, spec }) =>
  kind === 'Pod' ? spec : (spec?.template ?? spec?.jobTemplate?.spec.template)?.spec;

export const hasKeepMarker = ({ metadata: { annotations = {} } }) =>
  annotations['davit/prune'] === 'false' || annotations['helm.sh/resource-policy'] === 'keep';

/** Whether a live value has all that was declared. Items of a list may be among others, as merge keys allow. */
export function contains(live, declared): boolean {
  if (Array.isArray(declared)) return declared.every((item) => live?.some((other) => contains(other, item)));
  if (typeof declared !== 'object') return live === declared;
  return Object.entries(declared).every(([key, value]) => contains(live?.[key], value));
}

/** Whether a pod spec is the declared one. Variables that people added may stay. */
export function runsAsDeclared(live, declared): boolean {
  const extras = ({ containers: [main], volumes }) => [main.envFrom, main.command, main.readinessProbe, volumes];
  const sizes = (spec) => extras(spec).map((it) => (it ? (it.length ?? 1) : 0));
  return contains(live, declared) && `${sizes(live)}` === `${sizes(declared)}`;
}

/** The same for the pods of a canary or of its migration, which may read copies. */
export const triesAsDeclared = (live, declared) => runsAsDeclared(JSON.parse(originOf(JSON.stringify(live))), declared);

/** Whether an object is as its manifest says, with nothing left of another release. Its replica count is not compared. */
export function matches(live, manifest): boolean {
  if (!live || isLeaving(live)) return false;
  const { replicas: _, ...spec } = manifest.spec ?? {};
  const isLeftOver = (key) => key.startsWith('ONLY_IN') && !(key in manifest.data);
  if (!contains(live, { ...manifest, spec }) || Object.keys(live.data ?? {}).some(isLeftOver)) return false;
  return !podSpecOf(manifest) || runsAsDeclared(podSpecOf(live), podSpecOf(manifest));
}

/**
 * What a pod's main container reads: each `source` as `Kind/name`, the one `key` if it takes no other, and whether the
 * kubelet keeps it fresh, as it does a whole volume.
 */
export function readsOf({ containers: [{ envFrom = [], env = [], volumeMounts = [] }], volumes }) {
  const read = (configMap, secret, rest) => {
    if (configMap) return { source: `ConfigMap/${configMap.name}`, key: configMap.key, ...rest };
    return secret ? { source: `Secret/${secret.name ?? secret.secretName}`, key: secret.key, ...rest } : [];
  };
  return [
    ...envFrom.flatMap(({ configMapRef, secretRef }) => read(configMapRef, secretRef)),
    ...env.flatMap(({ valueFrom }) => read(valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef)),
    ...volumeMounts.flatMap(({ name, subPath }) => {
      const { configMap, secret } = volumes.find((volume) => volume.name === name);
      return read(configMap, secret, { key: subPath, isRefreshed: !subPath });
    }),
  ];
}

export function uses(user, key: string): boolean {
  const spec = podSpecOf(user);
  const isClaimed = (volume) => key === `PersistentVolumeClaim/${volume.persistentVolumeClaim?.claimName}`;
  return Boolean(spec && (readsOf(spec).some(({ source }) => source === key) || spec.volumes?.some(isClaimed)));
}

/** The pods, and the workloads that can start one, that need an object at a time. */
export function usersOf(history: History, key: string, time: number) {
  const canStart = (it) => {
    if (it.kind === 'Job') return !holds(it, 'Complete') && !holds(it, 'Failed') && !outcomeOf(it);
    return it.kind === 'Pod' ? !hasStopped(it) : it.kind !== 'ReplicaSet';
  };
  return history.allAt(time).filter((it) => uses(it, key) && !isLeaving(it) && canStart(it));
}

export const outcomeOf = ({ metadata }) => metadata.annotations?.['state.davit/outcome'];

/** The changes to this very object, and not to others of its name. */
export const lifeOf = (history: History, object) =>
  history.changesOf(keyOf(object)).filter((change) => change.object.metadata.uid === object.metadata.uid);

/** The deploys that wrote to an object before a time. */
export function writersOf(history: History, object, time: number) {
  const actors = lifeOf(history, object).flatMap(({ actor, at }) => (at < time ? actor : []));
  return history.runs.filter(({ name }) => actors.includes(name));
}
