// What the API server itself sets on an object of each kind.
import { equal, withMetadata, withSpec } from '../values.js';
import { isCustom } from './kinds.js';

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
export const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

const WORKLOADS = ['Pod', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];
const HAS_GENERATION = new Set([...WORKLOADS, 'PodTemplate', 'CustomResourceDefinition']);

const FIRST_STATUS = {
  Namespace: { phase: 'Active' },
  Pod: { phase: 'Pending' },
  PersistentVolumeClaim: { phase: 'Pending' },
  Service: { loadBalancer: {} },
  ReplicaSet: { replicas: 0 },
};

const ON_CREATE = {
  Service(service, serial) {
    if (service.spec.type === 'ExternalName') return service;
    const clusterIP = service.spec.clusterIP ?? `10.96.${(serial >> 8) & 255}.${serial & 255}`;
    return withSpec(service, { clusterIP, clusterIPs: [clusterIP] });
  },
  PersistentVolumeClaim: (claim) =>
    withMetadata(claim, { finalizers: [...new Set([...(claim.metadata.finalizers ?? []), CLAIM_PROTECTION])] }),
  DaemonSet: (set) => withTemplateGeneration(set, 1),
  Job(job) {
    if (job.spec.manualSelector) return job;
    const { name, uid } = job.metadata;
    const { metadata, spec } = job.spec.template;
    const selected = { 'batch.kubernetes.io/controller-uid': uid };
    const legacy = { 'controller-uid': uid, 'job-name': name };
    const labels = { ...metadata.labels, ...selected, 'batch.kubernetes.io/job-name': name, ...legacy };
    const template = { metadata: { ...metadata, labels }, spec };
    const labelled = withMetadata(job, { labels: job.metadata.labels ?? labels });
    return withSpec(labelled, { selector: { matchLabels: selected }, template });
  },
};

export function prepareCreate(type, object, serial) {
  const { kind } = type;
  const generation = HAS_GENERATION.has(kind) || isCustom(kind) ? 1 : undefined;
  const prepared = withMetadata(object, { generation });
  if (type.hasStatus) prepared.status = isCustom(kind) ? undefined : (FIRST_STATUS[kind] ?? {});
  return ON_CREATE[kind]?.(prepared, serial) ?? prepared;
}

export function prepareUpdate(type, live, given, subresource) {
  const { uid, resourceVersion, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds } = live.metadata;
  let next = withMetadata(subresource === 'status' ? { ...live, metadata: given.metadata } : given, {
    uid: given.metadata.uid ?? uid,
    resourceVersion,
    creationTimestamp,
    deletionTimestamp,
    deletionGracePeriodSeconds,
    generation: live.metadata.generation,
  });
  if (type.hasStatus) next.status = subresource === 'status' ? given.status : live.status;
  if (type.kind === 'Service' && next.spec.type !== 'ExternalName') {
    next = withSpec(next, { clusterIP: next.spec.clusterIP ?? live.spec.clusterIP, clusterIPs: live.spec.clusterIPs });
  }
  if (type.kind === 'DaemonSet') {
    const generation = Number(live.metadata.annotations[TEMPLATE_GENERATION]);
    next = withTemplateGeneration(next, generation + Number(!equal(live.spec.template, next.spec.template)));
  }
  if (next.metadata.generation && subresource !== 'status' && isNewGeneration(live, next)) next.metadata.generation++;
  return next;
}

function withTemplateGeneration(set, generation) {
  return withMetadata(set, { annotations: { ...set.metadata.annotations, [TEMPLATE_GENERATION]: `${generation}` } });
}

function isNewGeneration(live, next) {
  // A Deployment's annotations are copied to its ReplicaSets, so its controller has to see a change to them.
  if (live.kind === 'Deployment' && !equal(live.metadata.annotations, next.metadata.annotations)) return true;
  return !equal({ ...live, metadata: undefined }, { ...next, metadata: undefined });
}
