import { digObjects, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { modelApply } from './apply-model.js';
import { declaredBy, replicasToKeep, storable, withoutAnnotations, withReplicas } from './declared.js';
import { applyEntryOf, CLIENT_SIDE_MANAGER, entriesOf, fieldsOf, handOver, isClientSide } from './managers.js';
import { SHAPES } from './merge-keys.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED, recordedManifest } from './record.js';
import type { MergeSchema } from './shape.js';
import { threeWayMerge } from './three-way.js';
import { field, setField, withoutNulls } from './values.js';

/** Undefined for a custom resource, and for a built-in kind that is newer than the table. */
export function knownShape(type: ResourceType): MergeSchema | undefined {
  return isCustomGroup(type.group) ? undefined : SHAPES[`${apiVersionOf(type)}/${type.kind}`];
}

/** What a client-side apply makes of the live object. `record` is the new value of the annotation. */
export function clientSideTarget(
  write: Write,
  live: KubeObject,
  record: string,
  shape: MergeSchema | undefined,
): KubeObject {
  const repeated = live.metadata.annotations?.[LAST_APPLIED] === record;
  let declared = withReplicas(declaredBy(write, record), replicasToKeep(write, live));
  if (repeated && groupKind(write.type) === 'Pod') declared = { ...declared, spec: imagesOf(declared.spec) };
  const recorded = repeated ? undefined : recordedManifest(live);
  let base = recorded && storable(recorded, write);
  if (isCustomGroup(write.type.group)) {
    // In kubectl's JSON merge, a null removes its field once, and from then on leaves the field to others.
    [base, declared] = [
      base && withoutSharedNulls(base, declared),
      withoutSharedNulls(declared, repeated ? declared : base),
    ];
  }
  return threeWayMerge(base, declared, withoutAnnotations(live, QBEC_LAST_APPLIED), shape);
}

function withoutSharedNulls<T extends JsonObject>(object: T, other: Json | undefined): T {
  const result = { ...object };
  for (const [key, value] of Object.entries(object)) {
    if (value === null && field(other, key) === null) delete result[key];
    if (isJsonObject(value)) setField(result, key, withoutSharedNulls(value, field(other, key)));
  }
  return result;
}

// A Pod that differs elsewhere from the manifest that made it was changed on admission, and cannot be changed back.
function imagesOf(spec: Json | undefined): Json {
  return { containers: digObjects(spec, 'containers').map(({ name, image }) => ({ name, image })) };
}

/**
 * The live object as if its server-side apply had been a client-side one of this manifest: without the fields that
 * have been dropped since, and with the others under the client-side manager.
 */
export function leaveServerSide(write: Write, live: KubeObject, manager: string): KubeObject {
  const applied = applyEntryOf(live, manager);
  if (!applied) return live;
  const entries = entriesOf(live);
  const declared = withoutNulls(withReplicas(declaredBy(write), replicasToKeep(write, live)));
  const theirs = fieldsOf(entries.filter((entry) => entry !== applied));
  const object = modelApply(declared, live, { ours: applied.fieldsV1, theirs });
  const heir = { manager: CLIENT_SIDE_MANAGER, operation: 'Update' };
  const managedFields = handOver(live, [applied, ...entries.filter(isClientSide)], heir);
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
