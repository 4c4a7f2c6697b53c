/** Why an object is not working. */
export interface Cause {
  reason: string;
  message: string;
  hint?: string;
  /** More time alone would not help, so a timeout does not advise it. */
  needsChange?: boolean;
  exitCode?: number;
  /** The container whose log explains it. */
  container?: { pod: string; container: string; previous: boolean };
}

/** A problem that may resolve itself, such as a crash loop or a pull error. */
export interface Trouble extends Cause {
  /** How long it may last without progress: `--failure-grace` if left out. */
  graceMs?: number;
  /** Each pod has a grace of its own, since pods start minutes apart. */
  pod?: string;
}

/** The grace for trouble that is reported but never fails the deploy before the timeout. */
export const UNTIL_TIMEOUT = Number.POSITIVE_INFINITY;

export interface Passed {
  state: 'ready' | 'unverified';
  reason?: string;
  message: string;
  exitCode?: number;
  /** What the user should know although the deploy goes on. */
  notice?: string;
  /** It is about a time that has passed, so no later look can make it `ready`. */
  isFinal?: boolean;
}

/** Why an object that passes its rule is still `unverified`. */
export interface Caveat extends Pick<Cause, 'reason' | 'message'> {
  /** It ends once these containers have started, in every pod, after this time on the cluster's clock. */
  endsWith?: { containers: readonly string[]; startedAfter: number };
}

export interface Failed extends Cause {
  state: 'failed' | 'timed-out';
}

export interface Waiting {
  state: 'waiting';
  message: string;
  /** The verdict's reason if the wait times out. */
  reason?: string;
  hint?: string;
  needsChange?: boolean;
  /** The most informative comes first. */
  troubles?: Trouble[];
  /** Any measure that rises as the rollout advances. Each new maximum restarts the failure grace. */
  progress?: number;
  /** Old pods are stopping, and may still hold what the new ones need. */
  draining?: boolean;
  /** How much longer a wait of a fixed length lasts. */
  remainingMs?: number;
  /** Running out of time leaves the object unverified, and does not fail the deploy. */
  optional?: boolean;
  /** A task has done its work, and only the cluster's record of that is missing. */
  isCertain?: boolean;
}

export type Outcome = Passed | Failed;
export type Health = Outcome | Waiting;

export function ready(message: string, rest: Partial<Passed> = {}): Passed {
  return { state: 'ready', message, ...rest };
}

export function unverified(reason: string, message: string, rest: Partial<Passed> = {}): Passed {
  return { state: 'unverified', reason, message, ...rest };
}

/** A rollout that the manifest itself holds back. */
export function heldBack(reason: string, message: string): Passed {
  return unverified(reason, message, { notice: message });
}

export function waiting(message: string, rest: Partial<Waiting> = {}): Waiting {
  return { state: 'waiting', message, ...rest };
}

export function troubled(trouble: Trouble): Waiting {
  return waiting(trouble.message, { troubles: [trouble] });
}

export function failed({ graceMs: _, pod: __, ...cause }: Trouble): Failed {
  return { state: 'failed', ...cause };
}

export function hasPassed(health: Health): health is Passed {
  return health.state === 'ready' || health.state === 'unverified';
}

/** Whether it has failed or is in trouble, as opposed to passing or only being waited for. */
export function isFailing(health: Health): boolean {
  return health.state === 'failed' || (health.state === 'waiting' && Boolean(health.troubles?.length));
}

export const UNOBSERVED = waiting('waiting for its controller to see the change', {
  reason: 'NotObserved',
  hint: 'Check that the controller for this kind is running.',
});
