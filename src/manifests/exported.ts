import { dig, digString, isJsonObject, type JsonObject } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { isHistoryRecord } from '../model/stored-keys.js';

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
];

const SYSTEM_KEY = new RegExp(
  `^(${[
    'state\\.davit/.*',
    'config\\.k8s\\.io/owning-inventory',
    'kubectl\\.kubernetes\\.io/last-applied-configuration',
    'qbec\\.io/last-applied',
    'deployment\\.kubernetes\\.io/(revision|revision-history|desired-replicas|max-replicas)',
    'deprecated\\.daemonset\\.template\\.generation',
    'autoscaling\\.alpha\\.kubernetes\\.io/(conditions|current-metrics)',
    'batch\\.kubernetes\\.io/job-tracking',
    'pv\\.kubernetes\\.io/(bind-completed|bound-by-controller)',
    'volume(\\.beta)?\\.kubernetes\\.io/(storage-provisioner|selected-node|storage-resizer)',
    'endpoints\\.kubernetes\\.io/last-change-trigger-time',
    'kubernetes\\.io/(service-account\\.uid|metadata\\.name)',
    'serving\\.knative\\.dev/(creator|lastModifier)',
  ].join('|')})$`,
);

const JOB_LABEL = /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/;

/**
 * Removes the server-set fields from `kubectl get` output, which the server would reject or misread in a manifest. As
 * in kubectl, any other object is left as written, including `creationTimestamp: null` and `status: {}`.
 */
export function stripExport(object: KubeObject): void {
  const { metadata } = object;
  const signs = [metadata.uid, metadata.resourceVersion, metadata.creationTimestamp, metadata.managedFields];
  // A resourceVersion on its own is a deliberate request for optimistic locking.
  if (!metadata.uid && signs.filter(Boolean).length < 2) return;
  // It is skipped later, by its label.
  if (isHistoryRecord(object)) return;

  delete object.status;
  for (const field of SERVER_METADATA) delete metadata[field];
  dropKeys(metadata, 'labels', SYSTEM_KEY);
  dropKeys(metadata, 'annotations', SYSTEM_KEY);
  if (metadata.name) delete metadata.generateName;
  if (metadata.finalizers && Array.isArray(metadata.finalizers)) {
    metadata.finalizers = metadata.finalizers.filter((name) => !/^kubernetes\.io\/pvc?-protection$/.test(name));
    if (metadata.finalizers.length === 0) delete metadata.finalizers;
  }

  const { spec } = object;
  if (!isJsonObject(spec)) return;
  const template = dig(spec, 'template', 'metadata');
  if (isJsonObject(template)) dropKeys(template, 'labels', /^state\.davit\//);
  const kind = groupKind(object);
  // The cluster IP and the Job selector were allocated to the exported object, and a new object cannot reuse them.
  if (kind === 'Service' && digString(spec, 'clusterIP') !== 'None') {
    delete spec.clusterIP;
    delete spec.clusterIPs;
  }
  if (kind === 'Job.batch' && spec.manualSelector !== true) {
    delete spec.selector;
    dropKeys(metadata, 'labels', JOB_LABEL);
    if (isJsonObject(template)) dropKeys(template, 'labels', JOB_LABEL);
  }
}

function dropKeys(parent: JsonObject, field: string, pattern: RegExp): void {
  const map = parent[field];
  if (!isJsonObject(map)) return;
  for (const key of Object.keys(map)) if (pattern.test(key)) delete map[key];
  if (Object.keys(map).length === 0) delete parent[field];
}
