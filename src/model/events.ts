// The engine's whole output. Types, fields and enumerated values are stable; the wording of messages is not.
import type { Problem } from './errors.js';
import type { ObjectRef } from './object.js';

export type Command = 'deploy' | 'global-deploy' | 'diff' | 'watch' | 'restart' | 'run' | 'service apply';

export type Phase =
  'validate' | 'predeploy' | 'create-replace' | 'apply' | 'rollout' | 'postdeploy' | 'prune' | 'rollback';

export type WriteAction = 'created' | 'configured' | 'unchanged' | 'replaced' | 'serverside-applied';
export type Action = WriteAction | 'failed' | 'not-attempted' | 'pruned' | 'prune-skipped';
export type Verdict = 'ready' | 'failed' | 'timed-out' | 'unverified';
export type Status = 'success' | 'failure' | 'timeout' | 'interrupted';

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

/** The outcome for one object. It has no verdict if davit did not wait for one. */
export interface ResourceResult extends ObjectRef, Partial<Judgement> {
  /** The phase that wrote or pruned it, or would have. */
  phase: Phase;
  action: Action;
  file?: string;
  line?: number;
  /** Set if `--rollback-on-failure` restored the previous version. */
  rolledBack?: boolean;
}

export interface StartEvent {
  type: 'start';
  command: Command;
  context: string;
  /** Empty for `global-deploy`. */
  namespace: string;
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
  action: Exclude<Action, 'not-attempted'>;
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
}

export interface VerdictEvent extends Judgement {
  type: 'verdict';
  phase: Phase;
  resource: ObjectRef;
}

/** One line of a task's log. */
export interface LogEvent {
  type: 'log';
  resource: ObjectRef;
  pod: string;
  container: string;
  text: string;
}

/** What `deploy` would do to one object. Only `diff` sends it. */
export interface ChangeEvent {
  type: 'change';
  phase: Phase;
  resource: ObjectRef;
  action: WriteAction | 'pruned' | 'prune-skipped';
  /** Whether it is a task that would run. */
  runs: boolean;
  /** Unified diff hunks from the live object to what the server would store. A Secret's values are omitted. */
  diff?: string;
  /** For `prune-skipped`, the guard's name. */
  reason?: string;
  message?: string;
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
  | LogEvent
  | ChangeEvent
  | NoticeEvent
  | ResultEvent;

export type Emit = (event: DavitEvent) => void;
