// What `history` and `status` report. Like the events, these fields are stable.

/** How a command ended. */
export type Status = 'success' | 'failure' | 'timeout' | 'interrupted';

/** The flags that tell a set from the others in its namespace. With none, the set is the whole namespace. */
export interface SetName {
  inventory?: string;
  selector?: string;
  /** `global-deploy` deploys it. */
  global?: boolean;
}

/** One recorded deploy or rollback of a set. */
export interface Release {
  revision: number;
  status: Status | 'running';
  /** In ISO 8601, by the clock of the machine that deployed. */
  startedAt: string;
  endedAt?: string;
  /** The person that the CI system names, or else `user@host`. */
  by: string;
  jobUrl?: string;
  /** `--current-sha`, or else the commit that the CI system names. A rollback has that of the release it deployed. */
  sha?: string;
  /** Up to ten, with those of the objects that it changed first. */
  images: string[];
  /** Up to ten of the tasks that it started, as `Kind/name`. If it was killed, those that it was going to start. */
  tasks: string[];
  /** The options that a rollback to it uses again, by their names in the library. Defaults are left out. */
  options: Record<string, boolean | number | string | readonly string[]>;
  /** The first object that failed, as `Kind/name`, and the reason of its verdict or write. */
  failure?: { resource: string; reason?: string };
  /** For a release that `rollback` made: the one that was current, and the one that it deployed. */
  rollback?: { from: number; to: number };
  /** For a release that `--rollback-on-failure` has undone, or that did not pass its canary: the release that runs instead. */
  restoredTo?: number;
  /** Whether its objects are stored, which a rollback to it needs. Absent if Secrets could not be listed. */
  stored?: boolean;
}
