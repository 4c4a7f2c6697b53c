import { dig, jsonEqual } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { builtInSchema } from './client-side.js';
import { declaredObject, replicasToKeep, withoutAnnotations, withReplicas } from './declared.js';
import { samePathIn } from './differences.js';
import { withoutDuplicates } from './duplicates.js';
import {
  childOf,
  elementsOf,
  type FieldSet,
  touches,
  union,
  withField,
  withoutField,
  withoutSharedMappings,
} from './field-set.js';
import { HELM_CLAIM, isHelms } from './helm.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED } from './last-applied.js';
import {
  applyEntryOf,
  fieldsOwnedBy,
  isClientSide,
  isRollback,
  type ManagedFieldsEntry,
  managedFieldsOf,
  ownersOf,
  transferOwnership,
} from './managers.js';
import type { MergeSchema } from './merge-schema.js';
import { type Displaced, displacedFields } from './one-of.js';
import { clearEmptiedMappings, type Owners, simulateApply } from './simulate-apply.js';
import { isEmpty, without, withoutNulls } from './values.js';

const LAST_APPLIED_ANNOTATIONS = [LAST_APPLIED, QBEC_LAST_APPLIED];
const REPLICAS = ['spec', 'replicas'];

/** The body of a server-side apply request. */
export function serverSideBody(write: Write, schema: MergeSchema | undefined): KubeObject {
  const declared = withReplicas(declaredObject(write), write.live ? undefined : write.replicasAfterRemoval);
  const body = withoutDuplicates(withoutNulls(declared), schema);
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
  /** The live fields that are taken from other managers to be removed. That needs `--force-conflicts`. */
  contested: (Displaced & { owners: ManagedFieldsEntry[] })[];
}

/**
 * The ownership changes that must precede a server-side apply, if any. We take over the fields of client-side applies
 * and of Helm, so that they neither conflict nor get left behind. We release a replica count that is no longer
 * declared, so that it is kept. We become the only owner of each field that a declared one excludes, so that the apply
 * removes it.
 */
export function takeoverOf(write: Write, live: KubeObject, manager: string): Takeover | undefined {
  const own = applyEntryOf(live, manager);
  const earlier = managedFieldsOf(live).filter(
    (entry) => wroteLastApplied(entry) || (write.fromHelm && entry !== own && isHelms(entry)),
  );
  const from = own ? [own, ...earlier] : earlier;
  const owned = fieldsOwnedBy(from) ?? {};
  const fields = write.fromHelm && groupKind(write.type) === 'Secret' ? withStringDataAsData(owned) : owned;
  let fieldsV1 = replicasToKeep(write, live) === undefined ? fields : withoutField(fields, REPLICAS);
  const others = managedFieldsOf(live).filter((entry) => !from.includes(entry));
  const theirs = fieldsOwnedBy(others);
  const leftovers = leftoversOf(write, live, { ours: fieldsV1, theirs }, own?.fieldsV1);
  const taken = leftovers.map(({ path }) => elementsOf(live, path));
  for (const path of taken) fieldsV1 = withField(fieldsV1, path, fieldsOwnedBy(managedFieldsOf(live)));
  let object = withoutAnnotations(live, ...LAST_APPLIED_ANNOTATIONS, ...(write.fromHelm ? HELM_CLAIM : []));
  if (isCustomGroup(write.type.group)) {
    const body = serverSideBody(write, undefined);
    // In a custom resource, removing a mapping that we own also removes the fields that others added to it.
    fieldsV1 = withoutSharedMappings(fieldsV1, theirs, body);
    // Removing a mapping's last field also turns the mapping into null, which the CRD's schema rejects.
    const target = simulateApply(body, object, { ours: fieldsV1, theirs });
    object = { ...clearEmptiedMappings(object, target, fieldsV1), metadata: object.metadata };
  }
  if (earlier.length + taken.length === 0 && jsonEqual(fieldsV1, fields) && jsonEqual(object, live)) return undefined;

  const managedFields = transferOwnership(live, from, { manager, operation: 'Apply', fieldsV1 }).map((entry) =>
    others.includes(entry) ? { ...entry, fieldsV1: taken.reduce(withoutField, entry.fieldsV1 ?? {}) } : entry,
  );
  return {
    object: { ...object, metadata: { ...object.metadata, managedFields } },
    from: earlier.map((entry) => entry.manager ?? ''),
    contested: leftovers
      .map((leftover) => ({ ...leftover, owners: ownersOf(live, leftover.path).filter((it) => others.includes(it)) }))
      .filter(({ owners }) => owners.length > 0),
  };
}

/** The live fields that the apply would leave beside a declared field that excludes them. */
function leftoversOf(write: Write, live: KubeObject, owners: Owners, own: FieldSet | undefined): Displaced[] {
  const schema = builtInSchema(write.type);
  if (!schema) return [];
  const declared = serverSideBody(write, schema);
  const merged = simulateApply(declared, live, owners);
  return displacedFields(declared, merged, schema).flatMap(({ path: inMerged, rival }) => {
    const path = samePathIn(live, merged, inMerged, schema);
    if (!path) return [];
    // If a field that we applied is absent and still ours, admission has exchanged it, and will do so again.
    const beside = [...path.slice(0, -1), rival];
    const isExchanged = dig(live, ...beside) === undefined && touches(own, elementsOf(live, beside));
    return isExchanged && ownersOf(live, path).length === 0 ? [] : { path, rival };
  });
}

/** An apply of `stringData` owns those keys there, and not in `data`, where the server stores them. */
function withStringDataAsData({ 'f:stringData': keys, ...fields }: FieldSet): FieldSet {
  return (keys && union([fields, { 'f:data': keys }])) ?? fields;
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
