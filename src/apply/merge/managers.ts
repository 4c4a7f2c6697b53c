import { digObjects } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import type { KubeObject } from '../../model/object.js';
import { elementsOf, type FieldSet, touches, union } from './field-set.js';

export const DEFAULT_MANAGER = 'davit';
/** Owns the fields that a rollback restored, until the earlier managers are restored too. */
export const ROLLBACK_MANAGER = 'davit-rollback';
/** The field manager of `kubectl apply`. Using it makes kubectl treat davit's writes as its own. */
export const CLIENT_SIDE_MANAGER = 'kubectl-client-side-apply';

/** One item of `metadata.managedFields`. */
export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  subresource?: string;
  apiVersion?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: FieldSet;
};

export function managedFieldsOf(live: KubeObject): ManagedFieldsEntry[] {
  return digObjects(live.metadata, 'managedFields');
}

export function fieldsOwnedBy(entries: ManagedFieldsEntry[]): FieldSet | undefined {
  return union(entries.map((entry) => entry.fieldsV1));
}

/** The entries that own the field at this path of the live object, or a part of it. */
export function ownersOf(live: KubeObject, path: FieldPath): ManagedFieldsEntry[] {
  const elements = elementsOf(live, path);
  return managedFieldsOf(live).filter(({ fieldsV1 }) => touches(fieldsV1, elements));
}

/** `"helm" and "kubectl-edit"` */
export function describeManagers(entries: readonly ManagedFieldsEntry[]): string {
  return [...new Set(entries.map(({ manager }) => `"${manager}"`))].join(' and ');
}

export function applyEntryOf(live: KubeObject, manager: string): ManagedFieldsEntry | undefined {
  return managedFieldsOf(live).find(
    (entry) => entry.manager === manager && entry.operation === 'Apply' && !entry.subresource,
  );
}

export function appliedServerSide(live: KubeObject, fieldManager: string): boolean {
  return applyEntryOf(live, fieldManager) !== undefined;
}

export function isClientSide({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === CLIENT_SIDE_MANAGER && operation === 'Update' && !subresource;
}

export function isRollback({ manager }: ManagedFieldsEntry): boolean {
  return manager === ROLLBACK_MANAGER;
}

/** Returns the object's managedFields with the `from` entries merged into one entry. */
export function transferOwnership(
  live: KubeObject,
  from: ManagedFieldsEntry[],
  to: ManagedFieldsEntry,
): ManagedFieldsEntry[] {
  const { apiVersion } = live;
  const joined = {
    apiVersion,
    time: from[0]?.time,
    fieldsType: 'FieldsV1',
    fieldsV1: fieldsOwnedBy(from) ?? {},
    ...to,
  };
  return [...managedFieldsOf(live).filter((entry) => !from.includes(entry)), joined];
}
