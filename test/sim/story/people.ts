import { isTemporary, isTwinPod } from '../canary.js';
import { helmUpgrade } from '../helm.js';
import { configMap, container, secret } from '../objects.js';
import { SECRET_PREFIX, SET_LABELS } from './manifests.js';
import type { Disturbance } from './story.js';

export const PERSON = 'person';

/** Does what a person would with kubectl, and gives the object that was acted on, if there was one. */
export function act(cluster, { what, target, replicas, ms, evictMs }: Disturbance, serial: number) {
  const [kind, stem] = target.split('/');
  const isMeant = (it) =>
    isTemporary(it)
      ? it.metadata.name.replace(/-\d-\w+$/, '') === stem
      : (it.metadata.generateName ?? it.metadata.name) === stem && !it.metadata.ownerReferences;
  const object = cluster.list(kind).findLast(isMeant);
  if (!object || object.metadata.deletionTimestamp) return undefined;
  const { name } = object.metadata;
  const update = (mutate) => cluster.update(kind, name, (draft) => void mutate(draft), PERSON);
  const templateOf = ({ spec }) => spec.template ?? spec.jobTemplate.spec.template;
  const annotate = (key) =>
    update(({ spec: { template } }) => {
      template.metadata.annotations = { ...template.metadata.annotations, [key]: new Date().toISOString() };
    });
  const onPod = (action) => {
    const pod = kind === 'Pod' ? object : podOf(cluster, object);
    return pod && (action(pod.metadata.name) ?? true);
  };

  const actions = {
    edit: () => update(({ data }) => Object.assign(data, hotfixOf(kind, serial))),
    'set-env': () => update((it) => templateOf(it).spec.containers[0].env.push({ name: `FIX_${serial}`, value: 'on' })),
    restart: () => annotate('kubectl.kubernetes.io/restartedAt'),
    rotate: () => annotate('secrets.example.com/rotated-at'),
    pause: () => update(({ spec }) => Object.assign(spec, { paused: true })),
    suspend: () => !object.status.conditions?.length && update(({ spec }) => Object.assign(spec, { suspend: true })),
    'mark-keep': () =>
      update(({ metadata }) => {
        metadata.annotations = { ...metadata.annotations, 'helm.sh/resource-policy': 'keep' };
      }),
    'report-ready': () => report(cluster, object, 'Ready'),
    stall: () => report(cluster, object, 'Stalled'),
    scale: () => cluster.scale(kind, name, replicas, PERSON),
    demand: () => cluster.demand(name, replicas) ?? true,
    delete: () => cluster.delete(kind, name, PERSON) ?? true,
    evict: () => onPod((pod) => cluster.evict(pod, PERSON)),
    'delete-pod': () => onPod((pod) => cluster.delete('Pod', pod, PERSON)),
    'node-pressure': () => onPod(cluster.evictByKubelet),
    deadline() {
      const activeDeadlineSeconds = Math.ceil((Date.now() + ms - Date.parse(object.status.startTime)) / 1000);
      return activeDeadlineSeconds > 0 && update(({ spec }) => Object.assign(spec, { activeDeadlineSeconds }));
    },
    'oom-kill': () => cluster.oomKill(podOf(cluster, object)?.metadata.name),
    'lose-node': () => cluster.loseNode(name, { noticeMs: ms, evictMs }) ?? true,
    'recover-node': () => cluster.recoverNode(name) ?? true,
    'helm-upgrade': () => helmUpgrade(cluster, [], { status: 'failed' }),
    recreate() {
      cluster.delete(kind, name, PERSON);
      return cluster.create((kind === 'Secret' ? secret : configMap)(name, undefined, { labels: SET_LABELS }), PERSON);
    },
    use() {
      const containers = [container('shell', { [kind === 'Secret' ? 'secrets' : 'configMaps']: [name] })];
      const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: `shell-${serial}` }, spec: { containers } };
      return cluster.create(pod, PERSON);
    },
  };
  return actions[what]() ? object : undefined;
}

/** Takes back what would rightly stop any deploy, as the failures' hints advise. */
export function clearTheWay(cluster, { inventory }): void {
  // An autoscaler that stayed with the set's earlier owner goes on managing `replicas`.
  for (const { metadata } of cluster.list('HorizontalPodAutoscaler')) {
    const isListed = Boolean(metadata.annotations?.['config.k8s.io/owning-inventory']);
    if (isListed !== Boolean(inventory)) cluster.delete('HorizontalPodAutoscaler', metadata.name, PERSON);
  }
  for (const { metadata, spec } of cluster.list('Deployment')) {
    if (spec.paused) cluster.update('Deployment', metadata.name, (it) => void delete it.spec.paused, PERSON);
  }
  for (const { metadata } of cluster.list('Node')) cluster.recoverNode(metadata.name);
  for (const widget of cluster.list('Widget')) report(cluster, widget, 'Ready');
  for (const { metadata, spec } of cluster.list('Job')) {
    if (spec.suspend && !metadata.annotations?.['state.davit/outcome']) cluster.delete('Job', metadata.name, PERSON);
  }
}

/** Sets a custom resource's one condition, as its operator would. */
function report(cluster, { kind, metadata: { name } }, type: string) {
  const status = { conditions: [{ type, status: 'True' }] };
  return cluster.update(kind, name, (live) => ({ ...live, status }), PERSON, { subresource: 'status' });
}

function hotfixOf(kind: string, serial: number) {
  if (kind === 'ConfigMap') return { MODE: `hotfix-${serial}` };
  return { PASSWORD: Buffer.from(`${SECRET_PREFIX}-hotfix-${serial}`).toString('base64') };
}

function podOf(cluster, object) {
  const { kind, metadata, spec } = object;
  const isOwn = (pod) =>
    kind === 'Job'
      ? pod.metadata.labels?.['job-name'] === metadata.name
      : pod.metadata.labels?.app === spec.selector.matchLabels.app && isTwinPod(pod) === isTemporary(object);
  return cluster.list('Pod').findLast((pod) => isOwn(pod) && !pod.metadata.deletionTimestamp);
}
