// The server often names only `spec` when one field inside it cannot change.
import type { FieldPath } from '../../model/manifest.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { changedFields, extraFields } from './differences.js';
import type { MergeSchema } from './merge-schema.js';

const IMMUTABLE =
  /immutable|may not (change|be changed)|updates to (statefulset spec|\w+ are forbidden)|cannot change roleRef/;

/** What can change inside the `spec` that the server calls immutable. */
const MUTABLE: Record<string, RegExp> = {
  'StatefulSet.apps':
    /^spec\.(replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRetentionPolicy|minReadySeconds)\b/,
  PersistentVolumeClaim: /^spec\.(resources\.requests|volumeAttributesClassName)\b/,
  Pod: /^spec\.(\w+\.\d+\.image|activeDeadlineSeconds|tolerations|schedulingGates)\b/,
};

/** A merge replaces this list whole, so the server's defaults in it seem to be dropped. */
const CLAIM_DEFAULTS =
  /^spec\.volumeClaimTemplates\.\d+\.(kind|apiVersion|status|spec\.volumeMode|metadata\.creationTimestamp)$/;

export function saysImmutable(message: string): boolean {
  return IMMUTABLE.test(message);
}

/** The changes within the field that the server refused: paths of `target` that are set, or else of `live` that go. */
export function refusedChanges(
  refused: FieldPath,
  target: KubeObject,
  live: KubeObject,
  schema: MergeSchema | undefined,
): { set: FieldPath[]; dropped: FieldPath[] } {
  const mutable = refused.length === 1 ? MUTABLE[groupKind(live)] : undefined;
  // The server copies a Service's clusterIP to clusterIPs, and validates only that.
  const scopes = refused[1] === 'clusterIPs' ? [refused, ['spec', 'clusterIP']] : [refused];
  const isAtFault = (path: FieldPath) =>
    scopes.some((scope) => scope.every((step, depth) => step === path[depth])) && !mutable?.test(path.join('.'));

  const set = changedFields(target, live, schema)
    .map(({ path }) => path)
    .filter(isAtFault);
  // What seems to be dropped may be a default that the server puts back.
  const dropped = set.length > 0 ? [] : extraFields(live, target, schema).filter(isAtFault);
  return { set, dropped: dropped.filter((path) => !CLAIM_DEFAULTS.test(path.join('.'))) };
}
