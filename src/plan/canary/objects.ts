// The temporary objects. They keep the labels and annotations of their origins, which policies may require.
import { LAST_APPLIED } from '../../apply/merge/last-applied.js';
import { without } from '../../apply/merge/values.js';
import { dig, digObjects, isJsonObject, type JsonObject } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { TYPES } from '../../model/resource-type.js';
import { CANARY_ID, CANARY_OF, TASK_OF_SET } from '../../model/stored-keys.js';
import { isConfig } from '../../workloads/config-values.js';
import { podSpecOf, withDependencyNames } from '../../workloads/pod-spec.js';
import { templateLabels } from '../../workloads/rollout.js';
import { isJob } from '../../workloads/task-ending.js';
import type { Deployment, Service } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';
import { selectorOf } from '../graph/graph.js';
import { twinOf, uniqueName } from './names.js';
import { runningCountOf } from './shares.js';
import type { Temporary, Twin } from './types.js';

export const TRACK = { 'davit/track': 'canary' };
/** How long an expiry outlasts its last heartbeat. With the usual 30 s that pods get to stop, it is under two minutes. */
export const EXPIRY_SECONDS = 75;

/** What marks the objects of one canary. */
export interface Marks {
  setId: string;
  id: string;
}

/** The names of the copies in one namespace, by the `Kind/name` of their origins. */
export type CopyNames = Record<string, string>;

type Origin = Pick<ResourceChange, 'ref' | 'type' | 'object' | 'source'>;

function temporary({ ref, type, object, source }: Origin, marks: Marks, name: string, content: JsonObject): Temporary {
  const { apiVersion, kind, metadata } = object;
  // On these kinds, annotations ask for things such as DNS records, load balancers and copies in other namespaces.
  const kept = isConfig(ref) || kind === 'Service' ? {} : metadata.annotations;
  // An exported manifest may have the marks of an object that was applied, which would keep it from being deleted.
  const annotations = { ...without(kept ?? {}, LAST_APPLIED), [CANARY_ID]: marks.id };
  const labels = { ...without(metadata.labels ?? {}, TASK_OF_SET), [CANARY_OF]: marks.setId };
  const own = { name, namespace: ref.namespace, labels, annotations };
  return { type, object: { ...content, apiVersion, kind, metadata: own }, origin: ref, source, directives: {} };
}

/** `after` is the Deployment as this deploy will store it. */
export function deploymentTwin(change: ResourceChange, after: Deployment, copies: CopyNames, marks: Marks): Twin {
  const { selector, template, minReadySeconds, progressDeadlineSeconds } =
    (withDependencyNames(after, copies) as Deployment).spec ?? {};
  const spec = {
    selector: { ...selector, matchLabels: { ...selector?.matchLabels, ...TRACK } },
    template: { ...template, metadata: { ...template?.metadata, labels: { ...templateLabels(after), ...TRACK } } },
    minReadySeconds,
    progressDeadlineSeconds,
  };
  return {
    ...temporary(change, marks, twinOf(change.ref).name, { spec }),
    directives: { timeoutMs: change.directives.timeoutMs },
    running: runningCountOf(change.write.live),
  };
}

/** It is for the checks, so it gets no address outside the cluster. */
export function serviceTwin(change: ResourceChange, marks: Marks): Temporary {
  const spec = {
    selector: { ...selectorOf(change.object), ...TRACK },
    ports: digObjects(change.object, 'spec', 'ports').map((port) => without(port, 'nodePort')),
    ...((change.object as Service).spec?.clusterIP === 'None' && { clusterIP: 'None' }),
  };
  return temporary(change, marks, twinOf(change.ref).name, { spec });
}

export function configCopy(change: ResourceChange, values: JsonObject, marks: Marks): Temporary {
  const type = change.object.type ?? change.write.live?.type;
  return temporary(change, marks, uniqueName(change.ref.name), { type, ...values });
}

/** One run of a check. */
export function checkRun(check: Resource, step: number, copies: CopyNames, marks: Marks): Temporary {
  const { name, generateName = '' } = check.object.metadata;
  const { spec, ...rest } = without(withDependencyNames(check.object, copies), 'status');
  // By default, a Job would try for minutes beside a bad release, and pass if one attempt met a good pod.
  const content = { ...rest, spec: isJob(check.object) && isJsonObject(spec) ? { backoffLimit: 0, ...spec } : spec };
  const origin = { ...check, source: check.manifest.source };
  const run = temporary(origin, marks, uniqueName(name ?? generateName, step), content);
  // No annotation lets a check pass without running.
  const { timeoutMs, mainContainer } = check.directives;
  return { ...run, directives: { timeoutMs, mainContainer } };
}

/**
 * A Job that starts no pod, and that Kubernetes deletes once its deadline has passed. Its template is a twin's, which has
 * to pass admission anyway.
 */
export function expiryFor({ object, origin }: Twin, namespace: string, marks: Marks): Temporary {
  const job: KubeObject = { apiVersion: 'batch/v1', kind: 'Job', metadata: object.metadata };
  const template = {
    metadata: dig(object, 'spec', 'template', 'metadata'),
    spec: { ...podSpecOf(object), restartPolicy: 'Never' },
  };
  const spec = { parallelism: 0, activeDeadlineSeconds: EXPIRY_SECONDS, ttlSecondsAfterFinished: 0, template };
  return temporary({ ref: { ...origin, namespace }, type: TYPES.job, object: job }, marks, uniqueName('davit'), {
    spec,
  });
}
