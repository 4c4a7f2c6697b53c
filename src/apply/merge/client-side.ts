import { digObjects, isJsonObject, type Json, type JsonObject, setField } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { declaredObject, replicasToKeep, toStoredForm, withoutAnnotations, withReplicas } from './declared.js';
import { repeatsNamedRevision, withTemplateOf } from './knative-revision.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED, readLastApplied } from './last-applied.js';
import {
  applyEntryOf,
  CLIENT_SIDE_MANAGER,
  fieldsOwnedBy,
  isClientSide,
  isRollback,
  managedFieldsOf,
  transferOwnership,
} from './managers.js';
import { MERGE_SCHEMAS } from './merge-keys.js';
import type { MergeSchema } from './merge-schema.js';
import { displacedFields } from './one-of.js';
import { placeholdersIn } from './placeholders.js';
import { simulateApply } from './simulate-apply.js';
import { threeWayMerge } from './three-way.js';
import { field, withoutNulls, withoutPaths } from './values.js';

/** Returns undefined for a custom resource, or for a built-in kind that is newer than the generated table. */
export function builtInSchema(type: ResourceType): MergeSchema | undefined {
  return isCustomGroup(type.group) ? undefined : MERGE_SCHEMAS[`${apiVersionOf(type)}/${type.kind}`];
}

/** Computes the object that a client-side apply produces. `lastApplied` is the annotation's new value. */
export function clientSideTarget(
  write: Write,
  live: KubeObject,
  lastApplied: string,
  schema: MergeSchema | undefined,
): KubeObject {
  const { declared, merged } = mergeDeclared(write, live, lastApplied, schema);
  return withoutPaths(
    merged,
    displacedFields(declared, merged, schema).map(({ path }) => path),
  );
}

/** Whether kubectl would be refused for a field that it leaves behind, or would empty one that the cluster filled in. */
export function needsOwnMerge(
  write: Write,
  live: KubeObject,
  lastApplied: string,
  schema: MergeSchema | undefined,
): boolean {
  const manifests = [write.object, readLastApplied(live) ?? {}];
  if (manifests.some((manifest) => placeholdersIn(manifest, write.type).length > 0)) return true;
  const { declared, merged } = mergeDeclared(write, live, lastApplied, schema);
  return displacedFields(declared, merged, schema).length > 0;
}

/** `merged` may still have fields that the declared ones exclude. */
export function mergeDeclared(write: Write, live: KubeObject, lastApplied: string, schema: MergeSchema | undefined) {
  const isReapply = live.metadata.annotations?.[LAST_APPLIED] === lastApplied;
  let declared = withReplicas(declaredObject(write, lastApplied), replicasToKeep(write, live));
  if (isReapply && groupKind(write.type) === 'Pod') declared = { ...declared, spec: imagesOf(declared.spec) };
  if (groupKind(write.type) === 'Service.serving.knative.dev' && repeatsNamedRevision(write.object, live))
    declared = withTemplateOf(declared, live);
  const previous = isReapply ? undefined : readLastApplied(live);
  let base = previous && toStoredForm(previous, write);
  if (!schema && isCustomGroup(write.type.group)) {
    // In kubectl's JSON merge patch, a null removes its field once. After that, other managers may set the field.
    [base, declared] = [
      base && withoutSharedNulls(base, declared),
      withoutSharedNulls(declared, isReapply ? declared : base),
    ];
  }
  const merged = threeWayMerge(base, declared, withoutAnnotations(live, QBEC_LAST_APPLIED), schema);
  return { declared, merged };
}

function withoutSharedNulls<T extends JsonObject>(object: T, other: Json | undefined): T {
  const result = { ...object };
  for (const [key, value] of Object.entries(object)) {
    if (value === null && field(other, key) === null) delete result[key];
    if (isJsonObject(value)) setField(result, key, withoutSharedNulls(value, field(other, key)));
  }
  return result;
}

// Only a Pod's images can be updated. Any other difference from its manifest comes from admission, and must stay.
function imagesOf(spec: Json | undefined): Json {
  return { containers: digObjects(spec, 'containers').map(({ name, image }) => ({ name, image })) };
}

/**
 * Converts an object from server-side to client-side apply. Fields that the manifest no longer declares are removed,
 * and the rest move to the client-side field manager.
 */
export function migrateToClientSide(write: Write, live: KubeObject, manager: string): KubeObject {
  const entries = managedFieldsOf(live);
  const own = applyEntryOf(live, manager);
  // An interrupted rollback to a server-side apply leaves that apply's fields with these two managers.
  const isHalfRestored = !live.metadata.annotations?.[LAST_APPLIED] && entries.some(isRollback);
  const applied = entries.filter(
    (entry) => entry === own || (isHalfRestored && (isRollback(entry) || isClientSide(entry))),
  );
  if (applied.length === 0) return live;
  const declared = withoutNulls(withReplicas(declaredObject(write), replicasToKeep(write, live)));
  const theirs = fieldsOwnedBy(entries.filter((entry) => !applied.includes(entry)));
  const object = simulateApply(declared, live, { ours: fieldsOwnedBy(applied), theirs });
  const newOwner = { manager: CLIENT_SIDE_MANAGER, operation: 'Update' };
  const managedFields = transferOwnership(live, [...applied, ...entries.filter(isClientSide)], newOwner);
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
