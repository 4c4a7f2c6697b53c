import type { Directives } from '../model/directives.js';
import { controllerOf, type KubeObject, type ObjectRef } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Pod } from '../workloads/types.js';
import { UNTIL_TIMEOUT } from './health.js';

/** An object to follow to its verdict. */
export interface WaitTarget {
  type: ResourceType;
  /** As this run's write returned it, or as it was read if it needed none. Only this UID and generation count. */
  object: KubeObject;
  /**
   * The `performance.now()` at which `object` was read or written. Without it, or if it is more than a second before
   * the wait, the object is read again before it is judged.
   */
  observedAt?: number;
  /** As the set declares it, if it is one of a set. */
  manifest?: KubeObject;
  directives: Directives;
  /** Whether this run changed it. */
  written: boolean;
  /** It has to run to completion, and its log is streamed. */
  task: boolean;
  /** By UID, what this run deletes and what goes with it, each with the deleted object. */
  pendingDeletion?: Record<string, ObjectRef>;
}

/** All that a rule may know beyond the live object. A lookup gives undefined if that kind may not be listed. */
export interface HealthContext extends WaitTarget {
  /** This run has written nothing at all, so it cannot have mended what was broken before it. */
  runWroteNothing: boolean;
  settleMs: number;
  failureGraceMs: number;

  ownedBy(type: ResourceType, owner: KubeObject): KubeObject[] | undefined;
  /** The objects that have these labels, or for a workload, whose pods do. */
  withLabels(type: ResourceType, labels: Record<string, string>): KubeObject[] | undefined;
  eventsAbout(about: KubeObject): KubeObject[] | undefined;

  /** Whether a timestamp of the cluster's falls within this wait. */
  isRecent(timestamp: string | undefined): boolean;
  /** Whether the state that the key names has held for this long. `since` is when the cluster says it began. */
  hasLasted(key: string, ms: number, since?: string): boolean;
  /** Asks the node whether a container runs for this long yet. True until it answers, and if the answer is no. */
  mayHaveExited(pod: Pod, container: string, ms: number): boolean;
}

/** Evidence from before this run proves nothing until it recurs, since the run may have brought the cure. */
export function graceFor(context: HealthContext, timestamp: string | undefined): number | undefined {
  return context.runWroteNothing || context.isRecent(timestamp) ? undefined : UNTIL_TIMEOUT;
}

/** The object whose deletion by this run takes this one along. */
export function deletedWith(object: KubeObject, context: HealthContext): ObjectRef | undefined {
  const controller = controllerOf(object);
  // By its present controller, since a workload that stays may have adopted it, or its ReplicaSet.
  const deleted = context.pendingDeletion?.[(controller ?? object.metadata).uid ?? ''];
  if (!deleted || controller?.kind !== 'ReplicaSet') return deleted;
  const replicaSet = context.withLabels(TYPES.replicaSet, {})?.find(({ metadata }) => metadata.uid === controller.uid);
  return replicaSet ? deletedWith(replicaSet, context) : deleted;
}
