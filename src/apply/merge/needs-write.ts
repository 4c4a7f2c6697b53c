import { DavitError } from '../../model/errors.js';
import { jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import type { Write } from '../../model/write.js';
import { builtInSchema, mergeDeclared } from './client-side.js';
import { equivalent } from './equivalent.js';
import { covers, type PathElement, touches } from './field-set.js';
import { LAST_APPLIED, lastAppliedOf, QBEC_LAST_APPLIED } from './last-applied.js';
import { appliedServerSide, applyEntryOf, DEFAULT_MANAGER, isClientSide, managedFieldsOf } from './managers.js';
import { serverSideBody, serverSideTarget, takeoverOf } from './server-side.js';
import { without } from './values.js';

/** True only if the live object proves, without a dry run, that the write would change nothing. */
export function isKnownUnchanged(write: Write, fieldManager = DEFAULT_MANAGER): boolean {
  const { live } = write;
  if (!live || live.metadata.deletionTimestamp || write.fromHelm) return false;
  switch (write.method) {
    case 'create':
      return newOwnerOf(write) === undefined;
    case 'client-side':
      return !appliedServerSide(live, fieldManager) && matchesLastApplied(write, live);
    case 'server-side':
      return matchesOwnedFields(write, live, fieldManager);
    case 'replace':
      return hasNoForeignFields(live) && matchesLastApplied(write, live);
    case 'replace-force':
      return false;
  }
}

/** The object's new owning inventory, if it changes. It must be written even if nothing else is. */
export function newOwnerOf({ stamps, live }: Write): string | undefined {
  const owner = stamps?.annotations?.[OWNING_INVENTORY];
  return owner === live?.metadata.annotations?.[OWNING_INVENTORY] ? undefined : owner;
}

function matchesLastApplied(write: Write, live: KubeObject): boolean {
  const lastApplied = lastAppliedOf(write.object);
  const { [LAST_APPLIED]: previous, [QBEC_LAST_APPLIED]: qbec } = live.metadata.annotations ?? {};
  if (previous !== lastApplied || qbec !== undefined) return false;
  // The server has accepted the live object, so one that is equivalent has no fields that exclude each other.
  const { merged } = mergeDeclared(write, live, lastApplied, builtInSchema(write.type));
  const builtIn = !isCustomGroup(write.type.group);
  return equivalent(merged, live, { builtIn, isDefault: (path) => isServerDefault(live, path) });
}

/**
 * Whoever changes a field, or any part of an atomic list, becomes its manager. So an undeclared field that is managed
 * only by the writer of last-applied is a default that the server added to this manifest. This covers CRD defaults too.
 */
function isServerDefault(live: KubeObject, path: readonly PathElement[]): boolean {
  const [owner, ...others] = managedFieldsOf(live).filter((entry) => touches(entry.fieldsV1, path));
  if (!owner || others.length > 0 || !isClientSide(owner)) return false;
  return touches(owner.fieldsV1, ['metadata', 'annotations', LAST_APPLIED]);
}

function hasNoForeignFields(live: KubeObject): boolean {
  const entries = managedFieldsOf(live).filter((entry) => entry.subresource !== 'status');
  return entries.length === 1 && entries.every(isClientSide);
}

function matchesOwnedFields(write: Write, live: KubeObject, manager: string): boolean {
  const own = applyEntryOf(live, manager);
  if (!own || own.apiVersion !== write.object.apiVersion || takeoverOf(write, live, manager)) return false;
  try {
    const body = serverSideBody(write, builtInSchema(write.type));
    const owned = { ...without(body, 'apiVersion', 'kind'), metadata: without(body.metadata, 'name', 'namespace') };
    const builtIn = !isCustomGroup(write.type.group);
    return covers(own.fieldsV1, owned) && equivalent(serverSideTarget(body, live, manager), live, { builtIn });
  } catch (error) {
    if (error instanceof DavitError) return false;
    throw error;
  }
}

/**
 * Whether two versions of an object agree in everything that a write sets, including the fields that our apply owns.
 */
export function sameState(write: Write, before: KubeObject, after: KubeObject, fieldManager: string): boolean {
  const state = (object: KubeObject) => ({
    object: without(object, 'metadata', ...(write.type.hasStatus ? ['status'] : [])),
    metadata: without(object.metadata, 'managedFields', 'resourceVersion', 'generation'),
    owned: applyEntryOf(object, fieldManager)?.fieldsV1,
  });
  return jsonEqual(state(before), state(after));
}
