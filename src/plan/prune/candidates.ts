import { appliedServerSide, LAST_APPLIED } from '../../apply/merge/last-applied.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { Scope } from '../../model/scope.js';
import { matchesSelector } from '../../model/selector.js';
import { TASK_OF_SET } from '../../model/stored-keys.js';
import type { Change } from '../change.js';
import type { Kinds } from '../kinds.js';
import type { Candidate } from './guards.js';

// Nobody deploys these. ControllerRevisions only copy their owner's annotation, and a Node is only ever labelled.
const NEVER_DEPLOYED = ['Event', 'Event.events.k8s.io', 'ControllerRevision.apps', 'Node'];

/** The kinds to look through for what left a set that has no inventory. */
export function prunableTypes(kinds: Kinds, scope: Scope): ResourceType[] {
  return kinds.all.filter(
    (type) =>
      type.namespaced === (scope.namespace !== '') &&
      type.verbs.includes('list') &&
      type.verbs.includes('delete') &&
      !NEVER_DEPLOYED.includes(groupKind(type)),
  );
}

/** Whether a deploy, of davit's or of kubectl's, wrote this object. */
export function wasApplied(object: KubeObject, fieldManager: string | undefined): boolean {
  const { annotations, labels } = object.metadata;
  if (annotations?.[LAST_APPLIED] !== undefined || labels?.[TASK_OF_SET] !== undefined) return true;
  return appliedServerSide(object, 'davit') || (fieldManager !== undefined && appliedServerSide(object, fieldManager));
}

/** Those of the set's live objects that the input no longer has. */
export function leftTheSet(
  owned: readonly Candidate[],
  steps: readonly Change[],
  input: readonly ObjectRef[],
  scope: Scope,
): Candidate[] {
  const declared = new Set(input.map(refKey));
  // By UID too, since a cluster may serve one object under two groups.
  const uids = new Set(steps.flatMap(({ write }) => write.live?.metadata.uid ?? []));
  return owned.filter(
    ({ object }) =>
      !declared.has(refKey(refOf(object))) &&
      !uids.has(object.metadata.uid ?? '') &&
      !object.metadata.deletionTimestamp &&
      matchesSelector(object, scope.selector),
  );
}
