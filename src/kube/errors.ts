import { DavitError } from '../model/errors.js';

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The API server answered, and said no. */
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

/** A write was sent and may or may not have taken effect. Read the object before sending it again. */
export class LostAnswerError extends DavitError {
  override name = 'LostAnswerError';
}

/** The server gave no answer, for as long as it was worth asking. */
export class UnreachableError extends DavitError {
  override name = 'UnreachableError';
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}
