import { dig, digString, isJsonObject, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { declaredObject, replicasToKeep, withoutAnnotations } from './declared.js';
import { withoutDuplicates } from './duplicates.js';
import { childOf, type FieldSet, touches, union, withoutField, withoutSharedMappings } from './field-set.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED } from './last-applied.js';
import {
  applyEntryOf,
  fieldsOwnedBy,
  isClientSide,
  isRollback,
  type ManagedFieldsEntry,
  managedFieldsOf,
  transferOwnership,
} from './managers.js';
import type { MergeSchema } from './merge-schema.js';
import { clearEmptiedMappings, simulateApply } from './simulate-apply.js';
import { isEmpty, without, withoutNulls } from './values.js';

const LAST_APPLIED_ANNOTATIONS = [LAST_APPLIED, QBEC_LAST_APPLIED];
const REPLICAS = ['spec', 'replicas'];

/** The body of a server-side apply request. */
export function serverSideBody(write: Write, schema: MergeSchema | undefined): KubeObject {
  const body = withoutDuplicates(withoutNulls(declaredObject(write)), schema);
  // The server does not record ownership of an empty map or list until it has an entry, and then counts that as a
  // change.
  const blank = ['labels', 'annotations', 'finalizers'].filter((name) => isEmpty(body.metadata[name]));
  return { ...body, metadata: without(body.metadata, ...blank) };
}

export interface Takeover {
  /** The live object as it must be before the apply: with its new managedFields, and without last-applied. */
  object: KubeObject;
  /** The field managers whose fields are transferred to ours. */
  from: string[];
}

/**
 * The ownership changes that must precede a server-side apply, if any. We take over the fields of client-side applies,
 * so that they neither conflict nor get left behind. We release a replica count that is no longer declared, so that it
 * is kept.
 */
export function takeoverOf(write: Write, live: KubeObject, manager: string): Takeover | undefined {
  const own = applyEntryOf(live, manager);
  const earlier = managedFieldsOf(live).filter(wroteLastApplied);
  const from = own ? [own, ...earlier] : earlier;
  const fields = fieldsOwnedBy(from) ?? {};
  let fieldsV1 = replicasToKeep(write, live) === undefined ? fields : withoutField(fields, REPLICAS);
  fieldsV1 = union([fieldsV1, obsoleteDefaults(write, live)]) ?? fieldsV1;
  let object = withoutAnnotations(live, ...LAST_APPLIED_ANNOTATIONS);
  if (isCustomGroup(write.type.group)) {
    const body = serverSideBody(write, undefined);
    const theirs = fieldsOwnedBy(managedFieldsOf(live).filter((entry) => !from.includes(entry)));
    // In a custom resource, removing a mapping that we own also removes the fields that others added to it.
    fieldsV1 = withoutSharedMappings(fieldsV1, theirs, body);
    // Removing a mapping's last field also turns the mapping into null, which the CRD's schema rejects.
    const target = simulateApply(body, object, { ours: fieldsV1, theirs });
    object = { ...clearEmptiedMappings(object, target, fieldsV1), metadata: object.metadata };
  }
  if (earlier.length === 0 && jsonEqual(fieldsV1, fields) && jsonEqual(object, live)) return undefined;

  const managedFields = transferOwnership(live, from, { manager, operation: 'Apply', fieldsV1 });
  return {
    object: { ...object, metadata: { ...object.metadata, managedFields } },
    from: earlier.map((entry) => entry.manager ?? ''),
  };
}

/**
 * The server rejects another strategy while the `rollingUpdate` defaults remain. Owning them lets the apply remove
 * them.
 */
function obsoleteDefaults({ type, object }: Write, live: KubeObject): FieldSet | undefined {
  if (type.group !== 'apps') return undefined;
  const name = type.kind === 'Deployment' ? 'strategy' : 'updateStrategy';
  const wanted = digString(object, 'spec', name, 'type') ?? 'RollingUpdate';
  const defaults = dig(live, 'spec', name, 'rollingUpdate');
  const isSwitching = wanted !== 'RollingUpdate' && wanted !== digString(live, 'spec', name, 'type');
  if (!isSwitching || !isJsonObject(defaults)) return undefined;
  const fields = Object.fromEntries(Object.keys(defaults).map((key) => [`f:${key}`, {}]));
  return { 'f:spec': { [`f:${name}`]: { 'f:rollingUpdate': { '.': {}, ...fields } } } };
}

function wroteLastApplied(entry: ManagedFieldsEntry): boolean {
  if (entry.operation !== 'Update' || entry.subresource) return false;
  const annotations = childOf(childOf(entry.fieldsV1, 'metadata'), 'annotations');
  return (
    isClientSide(entry) || isRollback(entry) || LAST_APPLIED_ANNOTATIONS.some((name) => touches(annotations, [name]))
  );
}

/** Predicts the result of a server-side apply, without defaulting and admission. */
export function serverSideTarget(body: KubeObject, live: KubeObject, manager: string): KubeObject {
  const own = applyEntryOf(live, manager);
  const theirs = fieldsOwnedBy(managedFieldsOf(live).filter((entry) => entry !== own));
  return simulateApply(body, live, { ours: own?.fieldsV1, theirs });
}
