import { ApiError, hasStatus } from '../kube/errors.js';
import { ILL_TYPED } from '../kube/http/retry.js';
import { messageOf } from '../model/errors.js';
import { type Attempt, updateOptions } from './attempt.js';
import { creationBody } from './merge/replacement.js';

/**
 * A patch that cannot be decoded is refused in words that differ by method and may name no field. A dry run of a
 * create is decoded first too, so its refusal stands in. Any other error is returned as it is.
 */
export async function clarified(attempt: Attempt, error: unknown): Promise<unknown> {
  const illTyped = ILL_TYPED.exec(messageOf(error))?.[0];
  if (!illTyped && !(hasStatus(error, 422) && error.causes.some((cause) => cause.field === 'patch'))) return error;

  const { cluster, write } = attempt;
  const refusal = await cluster
    .create(write.type, creationBody(write), { ...updateOptions(attempt), dryRun: true })
    .catch((refusal: unknown) => refusal);
  if (hasStatus(refusal, 400) || (illTyped && hasStatus(refusal, 422))) return refusal;
  return illTyped ? new ApiError(400, 'BadRequest', illTyped) : error;
}
