// What a rollback to a stored release neither writes nor prunes.
import { readLastApplied } from '../apply/merge/last-applied.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { isCustomResource } from '../model/resource-type.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { readLiveDirectives } from './annotations.js';
import { hasHashedName } from './family.js';
import { readHook } from './hooks/read.js';
import { isCrd } from './kinds.js';

/**
 * Whether writing it starts a piece of work, which may be a migration even if it is not marked as one. It works on a
 * manifest, on a live object and on its metadata.
 */
export function runsOnce(object: KubeObject): boolean {
  const { generateName, labels } = object.metadata;
  if (generateName || labels?.[TASK_OF_SET] || runsToCompletion(object)) return true;
  if (groupKind(object) === 'Pod') return runsToCompletion({ ...object, spec: readLastApplied(object)?.spec });
  if (!isCustomResource(object)) return false;
  const { method, phase, rolloutConditions } = readLiveDirectives(object);
  const isAwaited =
    phase !== undefined || rolloutConditions !== undefined || Boolean(readHook(object)?.phases.upgrade.length);
  // Each deploy makes a new one: by deleting the last, or under a name that has its commit or its id.
  return method === 'replace-force' || (isAwaited && hasHashedName(object));
}

/** An older CRD could drop fields or versions of objects that are stored in the newer form. */
export function isBeyondRollback(object: KubeObject): boolean {
  return runsOnce(object) || isCrd(object);
}
