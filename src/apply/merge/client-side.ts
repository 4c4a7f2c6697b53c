import { digObjects, isJsonObject, type Json, type JsonObject, setField } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { declaredObject, replicasToKeep, toStoredForm, withoutAnnotations, withReplicas } from './declared.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED, readLastApplied } from './last-applied.js';
import {
  applyEntryOf,
  CLIENT_SIDE_MANAGER,
  fieldsOwnedBy,
  isClientSide,
  managedFieldsOf,
  transferOwnership,
} from './managers.js';
import { MERGE_SCHEMAS } from './merge-keys.js';
import type { MergeSchema } from './merge-schema.js';
import { simulateApply } from './simulate-apply.js';
import { threeWayMerge } from './three-way.js';
import { field, withoutNulls } from './values.js';

/** Undefined for a custom resource, and for a built-in kind that is newer than the table. */
export function builtInSchema(type: ResourceType): MergeSchema | undefined {
  return isCustomGroup(type.group) ? undefined : MERGE_SCHEMAS[`${apiVersionOf(type)}/${type.kind}`];
}

/** What a client-side apply makes of the live object. `record` is the new value of the annotation. */
export function clientSideTarget(
  write: Write,
  live: KubeObject,
  record: string,
  schema: MergeSchema | undefined,
): KubeObject {
  const repeated = live.metadata.annotations?.[LAST_APPLIED] === record;
  let declared = withReplicas(declaredObject(write, record), replicasToKeep(write, live));
  if (repeated && groupKind(write.type) === 'Pod') declared = { ...declared, spec: imagesOf(declared.spec) };
  const recorded = repeated ? undefined : readLastApplied(live);
  let base = recorded && toStoredForm(recorded, write);
  if (isCustomGroup(write.type.group)) {
    // In kubectl's JSON merge, a null removes its field once, and from then on leaves the field to others.
    [base, declared] = [
      base && withoutSharedNulls(base, declared),
      withoutSharedNulls(declared, repeated ? declared : base),
    ];
  }
  return threeWayMerge(base, declared, withoutAnnotations(live, QBEC_LAST_APPLIED), schema);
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
export function migrateToClientSide(write: Write, live: KubeObject, manager: string): KubeObject {
  const applied = applyEntryOf(live, manager);
  if (!applied) return live;
  const entries = managedFieldsOf(live);
  const declared = withoutNulls(withReplicas(declaredObject(write), replicasToKeep(write, live)));
  const theirs = fieldsOwnedBy(entries.filter((entry) => entry !== applied));
  const object = simulateApply(declared, live, { ours: applied.fieldsV1, theirs });
  const heir = { manager: CLIENT_SIDE_MANAGER, operation: 'Update' };
  const managedFields = transferOwnership(live, [applied, ...entries.filter(isClientSide)], heir);
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
