// The output of a command that runs on targets of davit.yaml. As with the other events, its fields are stable.
import type { Problem } from './errors.js';
import type { DavitEvent, ResourceResult, ResultEvent, Status } from './events.js';

/** `not-attempted` means that another target failed before this one's turn, so nothing was written to it. */
export type TargetStatus = Status | 'not-attempted';

export interface TargetRef {
  name: string;
  context: string;
  /** Empty for `global-deploy`. */
  namespace: string;
}

export type OfTarget<T> = T & { target: string };

/** A target has passed validation and waits for its wave, its wave has begun, or it has ended. */
export type TurnEvent =
  { type: 'target'; state: 'waiting' | 'started' } | { type: 'target'; state: 'ended'; status: TargetStatus };

export interface TargetResult
  extends TargetRef,
    Omit<ResultEvent, 'type' | 'schemaVersion' | 'status' | 'errors' | 'resources'> {
  status: TargetStatus;
  /** It had this release already, so its tasks were not run again. */
  resumed?: boolean;
}

/** The last event. Its status is the worst of the targets'. With one target, it also has that one's other fields. */
export interface TargetsResult extends ResultEvent {
  targets: TargetResult[];
  errors: OfTarget<Problem>[];
  resources: OfTarget<ResourceResult>[];
}

/** Each target that is attempted has a `result` of its own, just before it has `ended`. JSON output leaves those out. */
export type TargetsEvent = OfTarget<DavitEvent | TurnEvent> | TargetsResult;
