// Guards that look only at the object: it belongs to someone else, or someone marked it to be kept.
import { helmClaimOf } from '../../apply/merge/helm.js';
import { readLastApplied } from '../../apply/merge/last-applied.js';
import { digObjects, digString } from '../../model/json.js';
import { controllerOf, describeRef, groupKind, groupOf, type KubeObject } from '../../model/object.js';
import { INVENTORY_ID, ORIGIN, OWNING_INVENTORY } from '../../model/stored-keys.js';
import { isWorkloadOrPod } from '../../workloads/rollout.js';
import type { Skip } from '../plan.js';
import { becauseOf } from './cascade.js';

/** Skips an object that never belonged to this set, or no longer does. */
export function notOursGuard(object: KubeObject, inventoryId: string | undefined): Skip | undefined {
  const controller = controllerOf(object);
  if (controller) return { guard: 'Controlled', message: `${describeRef(controller)} controls it` };
  const original = copiedFrom(object);
  if (original) return { guard: 'CopiedAnnotation', message: `its last-applied annotation is a copy of ${original}'s` };
  const isUnowned = inventoryId !== undefined && !object.metadata.annotations?.[OWNING_INVENTORY];
  return otherOwnerGuard(object, inventoryId) ?? (isUnowned ? UNOWNED : undefined);
}

const UNOWNED: Skip = { guard: 'Claimed', message: 'it belongs to no inventory, so this set did not write it' };

function otherOwnerGuard(object: KubeObject, inventoryId: string | undefined): Skip | undefined {
  const owner = otherOwnerOf(object, inventoryId);
  return owner ? { guard: 'Claimed', message: `it belongs to ${owner}` } : undefined;
}

/** Skips a Namespace or CRD if one of the objects in it is marked to be kept, or belongs to someone else. */
export function contentsGuard(
  contents: readonly KubeObject[] | 'unknown' | undefined,
  inventoryId: string | undefined,
): Skip | undefined {
  if (contents === 'unknown')
    return { guard: 'Data', message: 'some of the objects that would be deleted with it could not be listed' };
  for (const object of contents ?? []) {
    const skip = keepMarkerGuard(object) ?? otherOwnerGuard(object, inventoryId);
    if (skip) return becauseOf(object, skip);
  }
  return undefined;
}

function copiedFrom(object: KubeObject): string | undefined {
  const lastApplied = readLastApplied(object);
  if (!lastApplied) return undefined;
  const kind = digString(lastApplied, 'kind') ?? object.kind;
  const name = digString(lastApplied, 'metadata', 'name');
  const prefix = digString(lastApplied, 'metadata', 'generateName') ?? '';
  const namespace = digString(lastApplied, 'metadata', 'namespace');
  const sameName = name ? name === object.metadata.name : object.metadata.name?.startsWith(prefix.slice(0, 58));
  const sameNamespace = !namespace || !object.metadata.namespace || namespace === object.metadata.namespace;
  // An alias shows the annotation of its original. A group with no dot, such as `extensions`, is the kind's former one.
  const group = groupOf(digString(lastApplied, 'apiVersion') ?? '');
  const sameGroup = !group.includes('.') || group === groupOf(object.apiVersion);
  if (kind === object.kind && sameGroup && sameName && sameNamespace) return undefined;
  const original = { kind: sameGroup ? kind : groupKind({ kind, group }), name: name ?? prefix };
  return `${sameNamespace ? '' : `${namespace}/`}${describeRef(original)}`;
}

function otherOwnerOf(object: KubeObject, inventoryId: string | undefined): string | undefined {
  const { labels = {}, annotations = {} } = object.metadata;
  const managers = digObjects(object.metadata, 'managedFields').map((entry) => digString(entry, 'manager') ?? '');
  const owner = annotations[OWNING_INVENTORY];

  const release = helmClaimOf(object);
  if (release) return `the Helm release ${release.name}`;
  if (annotations['argocd.argoproj.io/tracking-id'] || labels['argocd.argoproj.io/instance']) return 'Argo CD';
  if (managers.some((manager) => /^argocd-(application-)?controller$/.test(manager))) return 'Argo CD';
  if (labels['kustomize.toolkit.fluxcd.io/name'] || labels['helm.toolkit.fluxcd.io/name']) return 'Flux';
  if (labels['applyset.kubernetes.io/part-of'] || labels['applyset.kubernetes.io/id']) return 'an ApplySet';
  if (annotations[ORIGIN]) return `davit ${annotations[ORIGIN]}`;
  if (labels[INVENTORY_ID]) return `the inventory ${labels[INVENTORY_ID]}`;
  return owner && owner !== inventoryId ? `the inventory ${owner}` : undefined;
}

const KEEP_MARKERS: Record<string, RegExp> = {
  'davit/prune': /^false$/,
  'krane.shopify.io/prune': /^false$/,
  'helm.sh/resource-policy': /^\s*keep\s*$/i,
  'cli-utils.sigs.k8s.io/on-remove': /^keep$/,
  'client.lifecycle.config.k8s.io/deletion': /^detach$/,
  'argocd.argoproj.io/sync-options': /(^|,)\s*Prune=(false|confirm)\s*(,|$)/,
  'kustomize.toolkit.fluxcd.io/prune': /^disabled$/i,
};

export const EJSON_KEYS = 'ejson-keys';

/** For an object that would be deleted with its owner. */
export function keptDependentGuard(object: KubeObject): Skip | undefined {
  // A controller copies its owner's markers to these, and they outlast their removal there.
  if (controllerOf(object) && (isWorkloadOrPod(object) || ['ControllerRevision', 'Job'].includes(object.kind)))
    return undefined;
  // Operators mark what they make, so that Argo CD and Flux leave it to them.
  const skip = keepMarkerGuard(object);
  return controllerOf(object) && /argoproj\.io|fluxcd\.io/.test(skip?.message ?? '') ? undefined : skip;
}

export function keepMarkerGuard(object: KubeObject): Skip | undefined {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const [marker] = Object.entries(KEEP_MARKERS).find(([key, value]) => value.test(marks[key] ?? '')) ?? [];
  if (marker) return { guard: 'KeepMarker', message: `it is marked ${marker}: ${marks[marker]}` };
  if (groupKind(object) === 'Secret' && object.metadata.name === EJSON_KEYS) {
    return { guard: 'EjsonKeys', message: 'it holds the keys to the EJSON secrets' };
  }
  return undefined;
}
