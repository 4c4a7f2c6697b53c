import { ApiError, hasStatus } from '../kube/errors.js';
import { ILL_TYPED } from '../kube/http/retry.js';
import { messageOf } from '../model/errors.js';
import { type Attempt, updateOptions } from './attempt.js';
import { creationBody } from './merge/replacement.js';

/**
 * The error for a patch that cannot be decoded differs by patch type and may name no field. A dry run of a create
 * fails on the same field with a clearer error, so that one is returned. Any other error is returned unchanged.
 */
export async function clarifyDecodeError(attempt: Attempt, error: unknown): Promise<unknown> {
  const illTyped = ILL_TYPED.exec(messageOf(error))?.[0];
  if (!illTyped && !(hasStatus(error, 422) && error.causes.some((cause) => cause.field === 'patch'))) return error;

  const { cluster, write } = attempt;
  const createError = await cluster
    .create(write.type, creationBody(write), { ...updateOptions(attempt), dryRun: true })
    .catch((createError: unknown) => createError);
  if (hasStatus(createError, 400) || (illTyped && hasStatus(createError, 422))) return createError;
  return illTyped ? new ApiError(400, 'BadRequest', illTyped) : error;
}
