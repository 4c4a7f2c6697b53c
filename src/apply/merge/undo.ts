import { dig, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { withoutRestarts } from '../../workloads/template.js';
import { union } from './field-set.js';
import { CLIENT_SIDE_MANAGER, type ManagedFieldsEntry, managedFieldsOf } from './managers.js';
import { isEmpty, without } from './values.js';

const NEVER_UNDONE = [
  // Controllers count these up, also for a rollback.
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  // The inventory still lists the object, and could never prune it without this.
  OWNING_INVENTORY,
];

/**
 * The JSON merge patch that undoes one write and keeps what others have changed since. Undefined if the object is
 * superseded: someone else has replaced it, or changed its pod spec or a field that the patch would overwrite.
 */
export function undoPatch(before: KubeObject, after: KubeObject, found: KubeObject): JsonObject | undefined {
  // Reloader restarts a workload when the rollback restores its configuration.
  const live = withoutRestarts(found, after);
  const isKnownPodSpec = [before, after].some((version) => jsonEqual(podSpecOf(version), podSpecOf(live)));
  if (live.metadata.uid !== after.metadata.uid || !isKnownPodSpec) return undefined;
  // Scaling does not supersede a release. The count that was scaled to stays.
  const wasScaled = dig(live, 'spec', 'replicas') !== dig(after, 'spec', 'replicas');
  const content = (object: KubeObject) => contentOf(object, wasScaled);
  return revert(content(before), content(after), content(live));
}

/** Whether someone else changed the content between the read that gave `before` and the write that gave `after`. */
export function hasForeignChange(before: KubeObject, after: KubeObject, fieldManager: string): boolean {
  const contentFields = (entry?: ManagedFieldsEntry) => without(entry?.fieldsV1 ?? {}, 'f:metadata', 'f:status');
  return managedFieldsOf(after).some((entry) => {
    const { manager, operation, subresource, time } = entry;
    if (subresource || manager === fieldManager || manager === CLIENT_SIDE_MANAGER) return false;
    const old = managedFieldsOf(before).find(
      (it) => it.manager === manager && it.operation === operation && !it.subresource,
    );
    const [had, has] = [contentFields(old), contentFields(entry)];
    return !isEmpty(has) && (time !== old?.time || !jsonEqual(union([had, has]), had));
  });
}

function contentOf({ status: _status, metadata, ...rest }: KubeObject, withoutReplicas: boolean): JsonObject {
  return {
    ...rest,
    ...(withoutReplicas && isJsonObject(rest.spec) && { spec: without(rest.spec, 'replicas') }),
    metadata: { labels: metadata.labels ?? {}, annotations: without(metadata.annotations ?? {}, ...NEVER_UNDONE) },
  };
}

function revert(before: JsonObject, after: JsonObject, live: JsonObject): JsonObject | undefined {
  const entries: [string, Json][] = [];
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const versions = [dig(before, key), dig(after, key), dig(live, key)];
    // Others add annotations of their own, also where a release had none.
    const isShared = key === 'annotations' && !jsonEqual(versions[1], versions[2]);
    const [old, written, present] = isShared ? versions.map((version) => version ?? {}) : versions;
    if (jsonEqual(old, written) || jsonEqual(old, present)) continue;
    if (isJsonObject(old) && isJsonObject(written) && isJsonObject(present)) {
      const nested = revert(old, written, present);
      if (!nested) return undefined;
      if (!isEmpty(nested)) entries.push([key, nested]);
    } else if (jsonEqual(written, present)) {
      entries.push([key, old ?? null]);
    } else {
      return undefined;
    }
  }
  return Object.fromEntries(entries);
}
