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
  type ManagedFieldsEntry,
  managedFieldsOf,
  ROLLBACK_MANAGER,
  transferOwnership,
} from './managers.js';
import type { MergeSchema } from './merge-schema.js';
import { clearEmptiedMappings, simulateApply } from './simulate-apply.js';
import { isEmpty, without, withoutNulls } from './values.js';

const RECORDS = [LAST_APPLIED, QBEC_LAST_APPLIED];
const REPLICAS = ['spec', 'replicas'];

/** The manifest as a server-side apply accepts it. */
export function serverSideBody(write: Write, schema: MergeSchema | undefined): KubeObject {
  const body = withoutDuplicates(withoutNulls(declaredObject(write)), schema);
  // The server does not record these as ours until someone has added an entry, and would then count that as a change.
  const blank = ['labels', 'annotations', 'finalizers'].filter((name) => isEmpty(body.metadata[name]));
  return { ...body, metadata: without(body.metadata, ...blank) };
}

export interface Takeover {
  /** The live object as it has to be before the apply: with its new managedFields, and no record. */
  object: KubeObject;
  /** The managers whose fields pass to ours. */
  from: string[];
}

/**
 * What has to change before a server-side apply, if anything. The fields of client-side applies become ours, so that
 * they neither conflict nor linger, and a replica count that is no longer declared stops being ours, so that it stays.
 */
export function takeoverOf(write: Write, live: KubeObject, manager: string): Takeover | undefined {
  const own = applyEntryOf(live, manager);
  const earlier = managedFieldsOf(live).filter(wroteRecord);
  const from = own ? [own, ...earlier] : earlier;
  const fields = fieldsOwnedBy(from) ?? {};
  let fieldsV1 = replicasToKeep(write, live) === undefined ? fields : withoutField(fields, REPLICAS);
  fieldsV1 = union([fieldsV1, obsoleteDefaults(write, live)]) ?? fieldsV1;
  let object = withoutAnnotations(live, ...RECORDS);
  if (isCustomGroup(write.type.group)) {
    const body = serverSideBody(write, undefined);
    const theirs = fieldsOwnedBy(managedFieldsOf(live).filter((entry) => !from.includes(entry)));
    // In a custom resource, the server removes a mapping of ours together with what others put in it.
    fieldsV1 = withoutSharedMappings(fieldsV1, theirs, body);
    // It also turns a mapping into null as it removes the last field, which a schema refuses.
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

/** The server refuses another strategy beside its defaults for a rolling update. Once those are ours, they go. */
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

function wroteRecord(entry: ManagedFieldsEntry): boolean {
  if (entry.operation !== 'Update' || entry.subresource) return false;
  const annotations = childOf(childOf(entry.fieldsV1, 'metadata'), 'annotations');
  return (
    isClientSide(entry) || entry.manager === ROLLBACK_MANAGER || RECORDS.some((name) => touches(annotations, [name]))
  );
}

/** What a server-side apply of this body makes of the live object, short of defaults and admission. */
export function serverSideTarget(body: KubeObject, live: KubeObject, manager: string): KubeObject {
  const own = applyEntryOf(live, manager);
  const theirs = fieldsOwnedBy(managedFieldsOf(live).filter((entry) => entry !== own));
  return simulateApply(body, live, { ours: own?.fieldsV1, theirs });
}
