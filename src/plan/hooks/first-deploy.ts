// Whether a deploy is the first of its set. In any doubt it is not, because a seed must never run on a live application.
import { helmClaimOf } from '../../apply/merge/helm.js';
import { isClientSide, managedFieldsOf } from '../../apply/merge/managers.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import { isWorkload, isWorkloadOrPod } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { isCrd } from '../kinds.js';
import { readHook } from './read.js';

/** What the history shows of a first deploy that has not succeeded. */
export interface UnfinishedInstall {
  /** When the last attempt closed its record, by the cluster's clock. */
  closedAt?: string;
  /** If it left its record open: the tasks that it was going to run, as `Kind/name`. It may have succeeded if they have. */
  openTasks?: readonly string[];
}

/**
 * Whether this object, if it is live, shows that the application is. Namespaces and CRDs come before it or are shared,
 * and tasks and what they need are left over from any attempt.
 */
export function showsLiveApplication(object: KubeObject): boolean {
  const kind = groupKind(object);
  if (kind === 'Namespace' || isCrd(object)) return false;
  if (kind === 'ServiceAccount' && object.metadata.name === 'default') return false;
  if (!readHook(object)) return true;
  return (
    isWorkload(object) || kind === 'PersistentVolumeClaim' || (isCustomResource(object) && !runsToCompletion(object))
  );
}

/** Whether it is more than data or configuration. It works on metadata alone. */
export function mayRunCode(object: KubeObject): boolean {
  const isRunning = isWorkloadOrPod(object) || isCustomResource(object) || groupKind(object) === 'CronJob.batch';
  return isRunning && showsLiveApplication(object);
}

/** The live object of the set that makes this deploy an upgrade. Undefined on a first deploy. */
export function signOfUpgrade(live: readonly KubeObject[], unfinished?: UnfinishedInstall): KubeObject | undefined {
  const signs = live.filter(showsLiveApplication);
  if (!unfinished) return signs.find(isWorkload) ?? signs[0];
  const { closedAt } = unfinished;
  // Something that the history does not know has deployed it since, and may have succeeded.
  return signs.find((object) => helmClaimOf(object) || (closedAt !== undefined && lastDeployedAt(object) > closedAt));
}

function lastDeployedAt(object: KubeObject): string {
  const deploys = managedFieldsOf(object).filter(
    (entry) => isClientSide(entry) || /^(davit|kubectl|helm)$/.test(entry.manager ?? ''),
  );
  return (
    deploys
      .flatMap(({ time, subresource }) => (subresource ? [] : (time ?? [])))
      .sort()
      .at(-1) ?? ''
  );
}
