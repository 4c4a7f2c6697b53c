import { DavitError } from '../model/errors.js';

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

/** An error response from the API server. */
export class ApiError extends DavitError {
  override name = 'ApiError';

  constructor(
    readonly status: number,
    /** The Status object's reason: `NotFound`, `AlreadyExists`, `Invalid`. */
    readonly reason: string,
    message: string,
    readonly causes: StatusCause[] = [],
  ) {
    super(message);
  }
}

/** A write was sent but got no response, so it may have taken effect. Read the object before retrying. */
export class LostAnswerError extends DavitError {
  override name = 'LostAnswerError';
}

/** The server could not be reached, and the retries ran out. */
export class UnreachableError extends DavitError {
  override name = 'UnreachableError';
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

const ADMISSION_DENIAL = /admission webhook ".*" denied the request|policy '.*' (with binding '.*' )?denied request/i;

/** A webhook or a policy chooses the status code of its denial, so only the message tells it from other errors. */
export function isAdmissionDenial(error: unknown): boolean {
  return error instanceof DavitError && ADMISSION_DENIAL.test(error.message);
}

/** Whether the server has turned a write down, so that it is known to have had no effect. */
export function isRefusal(error: unknown): boolean {
  return hasStatus(error, 400, 403, 413, 422);
}
