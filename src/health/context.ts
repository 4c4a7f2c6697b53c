import type { Directives } from '../model/directives.js';
import { controllerOf, type KubeObject, type ObjectRef } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Node, Pod } from '../workloads/types.js';
import { type Caveat, UNTIL_TIMEOUT } from './health.js';

/** An object to wait for. */
export interface WaitTarget {
  type: ResourceType;
  /**
   * The object as this run wrote it, or read it if no write was needed. The verdict is about this UID and generation.
   */
  object: KubeObject;
  /**
   * The `performance.now()` at which `object` was read or written. Without it, or if it is more than a second before
   * the wait, the object is read again before it is judged.
   */
  observedAt?: number;
  /** The desired object, if it comes from a manifest. */
  manifest?: KubeObject;
  /** The object as it was before this run changed it. */
  before?: KubeObject;
  directives: Directives;
  /** Whether this run changed it. */
  written: boolean;
  /** Whether this run created it, so that nothing about it can be left over from an earlier one. */
  created?: boolean;
  /** Whether it must run to completion, with its log streamed. */
  task: boolean;
  /** A task passes once its success is certain. The caller has to confirm it later. */
  mayGoAhead?: boolean;
  /** It is only scaled between its verdicts, so each pod is held to how it was when it first passed. */
  isOnlyScaled?: boolean;
  caveat?: Caveat;
  /** Maps the UID of each object that this run deletes, including by cascade, to the deleted object or owner. */
  pendingDeletion?: Record<string, ObjectRef>;
}

/** A rule's view of the observations. It makes no request. A lookup returns undefined if the kind may not be listed. */
export interface HealthContext extends WaitTarget {
  /** If this run has written nothing, it cannot have fixed an earlier problem. */
  runWroteNothing: boolean;
  settleMs: number;
  failureGraceMs: number;
  /** `--timeout`, if it was given. */
  timeoutMs?: number;

  ownedBy(type: ResourceType, owner: KubeObject): KubeObject[] | undefined;
  /** The objects that have these labels, or for a workload, whose pods do. */
  withLabels(type: ResourceType, labels: Record<string, string>): KubeObject[] | undefined;
  /** Until it is, a lookup of this kind finds nothing, and the rule's result does not count. */
  isLoaded(type: ResourceType): boolean;
  eventsAbout(about: KubeObject): KubeObject[] | undefined;
  /** It is read once, and no wait depends on it: undefined until then, and if it may not be read. */
  node(name: string): Node | undefined;

  /** Whether the evidence with this cluster timestamp arose during this wait. */
  isRecent(timestamp: string | undefined): boolean;
  /** Whether the state that the key names has held for this long. `since` is when the cluster says it began. */
  hasLasted(key: string, ms: number, since?: string): boolean;
  /** How much longer that state has to hold. */
  timeLeft(key: string, ms: number, since?: string): number;
  /** The first value that was given for this key during the wait. */
  remember(key: string, value: string | undefined): string | undefined;
  /** True until the node has confirmed that the container ran for another `ms`, or has declined to say. */
  mayHaveExited(pod: Pod, container: string, ms: number): boolean;
}

/** The grace for trouble that last happened at this time. Undefined stands for `--failure-grace`. */
export function graceFor(context: HealthContext, timestamp: string | undefined): number | undefined {
  return context.runWroteNothing || context.isRecent(timestamp) ? undefined : leftOverGrace(context);
}

/** Trouble from before this run counts only once it recurs, since the run may have fixed it. */
export function leftOverGrace({ runWroteNothing }: HealthContext): number | undefined {
  return runWroteNothing ? undefined : UNTIL_TIMEOUT;
}

export function hasPendingDeletion({ pendingDeletion = {} }: HealthContext): boolean {
  return Object.keys(pendingDeletion).length > 0;
}

/** The object that this run deletes and that takes `object` with it, if there is one. */
export function deletedWith(object: KubeObject, context: HealthContext): ObjectRef | undefined {
  const controller = controllerOf(object);
  // Goes by the current controller, since a remaining workload may have adopted the pod or its ReplicaSet.
  const deleted = context.pendingDeletion?.[(controller ?? object.metadata).uid ?? ''];
  if (!deleted || controller?.kind !== 'ReplicaSet') return deleted;
  const replicaSet = context.withLabels(TYPES.replicaSet, {})?.find(({ metadata }) => metadata.uid === controller.uid);
  return replicaSet ? deletedWith(replicaSet, context) : deleted;
}
