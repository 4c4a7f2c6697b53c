import type { RolloutState } from '../health/at-a-glance.js';
import type { WaitTarget } from '../health/context.js';
import type { Timeouts } from '../health/time/limit.js';
import type { Emit, Finding, Judgement, Phase } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Labels } from '../model/selector.js';

export type { WaitTarget };

export interface WaiterOptions extends Timeouts {
  emit: Emit;
  /** Once it fires, every wait rejects with its reason. */
  signal: AbortSignal;
  failureGraceMs: number;
  settleMs: number;
  /** How many lines of a crashed container's log explain a failure. With 0, only a task's log is read. */
  failureLogLines: number;
  failureEvents: boolean;
  /**
   * Awaited before any text from a pod's log, status or events is emitted, so that the Secrets it uses can be masked.
   * If it rejects, that text is withheld. It is also given objects that have a pod template.
   */
  readSecretsOf(pod: KubeObject): Promise<void>;
}

/** Follows live objects, with one list-then-watch per kind and namespace, shared by all of its waits. */
export interface Waiter {
  /**
   * Emits `progress`, `log` and `verdict` events, and resolves with a judgement for each target, in their order.
   * Tasks are always followed to their end. For the others the wait ends soon after one of them has failed,
   * and those still undecided then have no judgement.
   */
  waitForHealth(phase: Phase, targets: WaitTarget[]): Promise<(Judgement | undefined)[]>;
  /**
   * Waits for the results of the tasks that passed early: of all, or of those that have ended or come into doubt since.
   * It emits a `verdict` only for one that did not succeed.
   */
  confirmTasks(phase: Phase, which: 'all' | 'changed'): Promise<Confirmation[]>;
  /** Judges targets that passed more than a second ago once more. It emits a `verdict` only if that has changed. */
  lookAgain(phase: Phase, targets: WaitTarget[]): Promise<(Judgement | undefined)[]>;
  /**
   * Goes on judging targets that have passed, for this long, and gives each a new verdict. The `checks` are tasks that
   * run meanwhile, and prolong it. Their judgements come last, and a failure ends the wait for them too.
   */
  waitForStability(
    phase: Phase,
    targets: WaitTarget[],
    ms: number,
    checks?: WaitTarget[],
  ): Promise<(Judgement | undefined)[]>;
  /** How the targets are now, in their order. It waits for none of them, and emits no verdict. */
  glance(targets: WaitTarget[], rollout: RolloutState): Promise<Glimpse[]>;
  /** Whether the pods that have these labels all get ready in this time, before any of them crashes. */
  getsReady(phase: Phase, workload: WaitTarget, labels: Labels, limitMs: number): Promise<boolean>;
  /** Waits until these workloads have no terminating pod left. Rejects with a TimeoutError. */
  drained(phase: Phase, targets: WaitTarget[]): Promise<void>;
  /** Waits until the object of this UID is gone, or passes the test. Rejects with a TimeoutError. */
  until(phase: Phase, type: ResourceType, object: KubeObject, wait: Wait): Promise<KubeObject | undefined>;
  close(): void;
}

export interface Confirmation {
  target: WaitTarget;
  judgement: Judgement | undefined;
}

/** It has either a verdict or a `state`. */
export type Glimpse = Partial<Judgement> & Pick<Finding, 'state'>;

export interface Wait {
  /** For the `progress` event and the timeout's message: `the earlier run to be deleted`. */
  what: string;
  /** If left out, only the object's deletion ends the wait. */
  test?(live: KubeObject): boolean;
}
