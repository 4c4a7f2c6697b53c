// The engine's whole output. Types, fields and enumerated values are stable; the wording of messages is not.
import type { Problem } from './errors.js';
import type { ObjectRef } from './object.js';
import type { Release, SetName, Status } from './release.js';

export type Command =
  | 'deploy'
  | 'global-deploy'
  | 'diff'
  | 'global-diff'
  | 'watch'
  | 'restart'
  | 'run'
  | 'service apply'
  | 'history'
  | 'status'
  | 'rollback'
  | 'delete';

export type Phase =
  'validate' | 'predeploy' | 'canary' | 'create-replace' | 'apply' | 'rollout' | 'postdeploy' | 'prune' | 'rollback';

export type WriteAction = 'created' | 'configured' | 'unchanged' | 'replaced' | 'serverside-applied';
export type Action = WriteAction | 'failed' | 'not-attempted' | 'pruned' | 'prune-skipped' | 'not-compared';
export type Verdict = 'ready' | 'failed' | 'timed-out' | 'unverified';
export type { Status };

/** The evidence for a verdict of `failed` or `timed-out`. */
export interface Explanation {
  /** How to fix the problem. */
  hint?: string;
  /** Warning events of the object and its pods, oldest first. `object` reads `Pod/web-5d9c-x2k`. */
  events: { object: string; reason: string; message: string; count: number }[];
  /** The last log lines of the failing containers. */
  logs: { pod: string; container: string; lines: string[] }[];
}

export interface Judgement {
  verdict: Verdict;
  /** A stable CamelCase cause, such as `ImageNotFound`. */
  reason?: string;
  message: string;
  /** The exit code of a task's main container, or of the container that crashed. */
  exitCode?: number;
  explanation?: Explanation;
}

/** The pods of a workload that run one version. Pods that have ended or are terminating are not counted. */
export interface PodGroup {
  /** `new` is the template in this command's manifest. It is absent if davit cannot tell, or someone else wrote it. */
  version?: 'old' | 'new';
  images: string[];
  pods: number;
  ready: number;
}

/** A workload's pods, as they were read after the command had stopped. */
export interface Serving {
  /** Absent if they could not be read, in which case `message` says why. */
  groups?: PodGroup[];
  message?: string;
  /** Its controller is still replacing or starting pods. */
  rollingOut?: boolean;
}

/** `pending` means that the task exists and may still start. `already-ran` means that no new run was due. */
export type TaskOutcome = 'not-started' | 'pending' | 'running' | 'succeeded' | 'failed' | 'already-ran' | 'unknown';

/** What a command that did not succeed has left in the cluster. */
export interface Aftermath {
  /** For a workload that the command changed, was going to change, or failed on. If there is none, for each. */
  serving?: Serving;
  /** For a task, such as a migration. */
  task?: TaskOutcome;
  /**
   * For a ConfigMap or Secret whose data was changed and not rolled back: the workloads of the set whose earlier
   * version still runs, and whose next pod reads the new values. It may be empty. If `action` is `failed`, the change
   * may not have been made.
   */
  readBy?: ObjectRef[];
  /**
   * For a changed ConfigMap or Secret: the workloads that need a restart to get the values that it has now. If it was
   * rolled back, only their pods that started in between do.
   */
  staleIn?: ObjectRef[];
  /** For a workload: the changes that make it `StaleConfig` have been rolled back. */
  configRestored?: boolean;
}

/** What `status` found, beside an object's verdict. */
export interface Finding {
  /** For an object with no verdict yet. `trouble` would fail a deploy unless the object recovered. */
  state?: 'waiting' | 'trouble';
  /** How the live object departs from the current release. `unknown` if that could not be read. */
  drift?: 'changed' | 'missing' | 'unknown';
  /** For `changed`: the paths of fields that differ, such as `spec.replicas`. It never has their values. */
  driftedFields?: string[];
}

/** The outcome for one object. It has no verdict if davit did not wait for one. */
export interface ResourceResult extends ObjectRef, Partial<Judgement>, Aftermath, Finding {
  /** The phase that wrote or pruned it, or would have. */
  phase: Phase;
  action: Action;
  file?: string;
  line?: number;
  /** Set if `--rollback-on-failure` restored the previous version. */
  rolledBack?: boolean;
  /** The images of its pod template, as this command wrote it or would have. */
  images?: string[];
  /** Set if it exists only during the canary, and is no part of the set. */
  temporary?: boolean;
}

/** How much of one Deployment a step of the canary gives to the new version. */
export interface CanaryShare {
  deployment: ObjectRef;
  /** The name of the temporary Deployment. */
  twin: string;
  /** The twin's pods. */
  pods: number;
  /** The ready pods of the running version. */
  runningPods: number;
  /** `pods` as a share of both, in whole percent. */
  percent: number;
}

export interface CanaryStep {
  /** It counts from 1 to `steps`. */
  step: number;
  steps: number;
  /** As `--canary` has it: `10%`, or a number of pods. */
  size: string;
  durationMs: number;
  shares: CanaryShare[];
  checks: ObjectRef[];
}

export interface StartEvent {
  type: 'start';
  command: Command;
  context: string;
  /** Empty for `global-deploy`. */
  namespace: string;
  /** Set if `rollback` or `delete` only shows its plan, in `change` events. */
  dryRun?: boolean;
}

/** Sent when `validate` has passed. It lists the later phases that have work to do, in order. */
export interface PlanEvent {
  type: 'plan';
  phases: { phase: Phase; resources: ObjectRef[] }[];
  namespaceLabels: Record<string, string>;
}

export interface PhaseEvent {
  type: 'phase';
  phase: Phase;
  state: 'started' | 'succeeded' | 'failed';
}

/** An object was written, found unchanged, pruned or skipped, or its write failed. */
export interface ActionEvent {
  type: 'action';
  phase: Phase;
  resource: ObjectRef;
  action: Exclude<Action, 'not-attempted' | 'not-compared'>;
  /** For `prune-skipped`, the guard's name. */
  reason?: string;
  message?: string;
}

/**
 * What an object is waiting for, sent whenever that changes. `trouble` fails the deploy unless the object recovers. The
 * resource may be outside the set, such as a Lease that another deploy holds or a task that it left running. The wait
 * ends with the resource's next `verdict` or `action`, a `progress` with state `done`, or the end of the phase.
 */
export interface ProgressEvent {
  type: 'progress';
  phase: Phase;
  resource: ObjectRef;
  state: 'waiting' | 'trouble' | 'done';
  reason?: string;
  message: string;
  /** For a wait of a fixed length, such as `--stable-for`, the time that is left. It is not sent again as it runs down. */
  remainingMs?: number;
}

/** An object that has passed may get another verdict, which replaces the earlier one. */
export interface VerdictEvent extends Judgement {
  type: 'verdict';
  phase: Phase;
  resource: ObjectRef;
}

/** A step of the canary. Only `diff` sends `planned`. A step that fails ends with its phase. */
export interface CanaryEvent extends CanaryStep {
  type: 'canary';
  state: 'planned' | 'started' | 'passed';
}

/** One line of a task's log. */
export interface LogEvent {
  type: 'log';
  resource: ObjectRef;
  pod: string;
  container: string;
  text: string;
}

/** What `deploy` would do to one object. Only `diff` and a dry run of `rollback` or `delete` send it. */
export interface ChangeEvent {
  type: 'change';
  phase: Phase;
  resource: ObjectRef;
  /** Only `diff --no-dry-run` has `not-compared`, for an object that the account may not read. */
  action: WriteAction | 'pruned' | 'prune-skipped' | 'not-compared';
  /** Whether it is a task that would run. */
  runs: boolean;
  /** Unified diff hunks from the live object to what the server would store. A Secret's values are omitted. */
  diff?: string;
  /** For `prune-skipped`, the guard's name. */
  reason?: string;
  message?: string;
  /** Set if it would exist only during the canary. */
  temporary?: boolean;
}

/** What `diff --no-dry-run` could not read. A deploy may change more than that diff shows. */
export interface NotCompared {
  /** Those whose action is `not-compared`. */
  objects: ObjectRef[];
  /** The kinds that could not be searched for objects to prune, such as `Secret` or `Lease.coordination.k8s.io`. */
  kinds: string[];
  /** The chart's release name, if Helm's records of it could not be looked for. */
  helmRelease?: string;
}

export interface NoticeEvent extends Problem {
  type: 'notice';
  level: 'debug' | 'info' | 'warning';
}

/** Always the last event. */
export interface ResultEvent {
  type: 'result';
  schemaVersion: 1;
  status: Status;
  durationMs: number;
  /** Set if `rollback` or `delete` only showed its plan, so that the actions in `resources` did not happen. */
  dryRun?: boolean;
  /** `--current-sha`, or else the commit that the CI system names. */
  commit?: string;
  /** The release that this command recorded. If it changed nothing, and for `status`, the current one. */
  revision?: number;
  /** The release that `rollback` deploys, or that `--rollback-on-failure` has gone back to. */
  rollbackTo?: number;
  /** After a failure: the command line that goes back to the last good release. */
  rollbackCommand?: string;
  /** For `history` and `status`: the set, and its releases, oldest first. */
  set?: SetName;
  releases?: Release[];
  /** For `status`: who holds the set's lock. `holder` is absent if nobody does, and `lock` if it could not be read. */
  lock?: { holder?: string; since?: string };
  /** The last step of the canary that began, whether it passed, and whether all temporary objects have been deleted. */
  canary?: CanaryStep & { passed: boolean; removed: boolean };
  /** Absent if the diff is whole. */
  notCompared?: NotCompared;
  /** Problems other than an object's failed write or verdict, which are in `resources`. */
  errors: Problem[];
  resources: ResourceResult[];
}

export type DavitEvent =
  | StartEvent
  | PlanEvent
  | PhaseEvent
  | ActionEvent
  | ProgressEvent
  | VerdictEvent
  | CanaryEvent
  | LogEvent
  | ChangeEvent
  | NoticeEvent
  | ResultEvent;

export type Emit = (event: DavitEvent) => void;
