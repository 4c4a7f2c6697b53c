// Deleting an object so that a new one can take its name.

import { ApiError, hasStatus, isAdmissionDenial } from '../kube/errors.js';
import { pollOnChanges } from '../kube/poll-on-changes.js';
import { DavitError, messageOf, TimeoutError } from '../model/errors.js';
import { parseJson, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { randomSuffix } from '../model/random.js';
import { retryWhile } from '../model/time.js';
import { type Attempt, addressOf, readLive, updateOptions } from './attempt.js';
import { creationBody, withoutAllocatedAddresses } from './merge/replacement.js';
import { threeWayMerge } from './merge/three-way.js';

const MAX_INTERVAL_MS = 1000;
const QUOTA_LAG_MS = 15_000;

/** A dry run of the create, while the old object still has the name. */
export async function dryRunCreate(attempt: Attempt, old: KubeObject): Promise<KubeObject> {
  const { cluster, write, schema } = attempt;
  const body = creationBody(write);
  const free = withoutAllocatedAddresses(body, old);
  const createAs = (name: string) => {
    const object = { ...free, metadata: { ...free.metadata, name } };
    return cluster.create(write.type, object, { ...updateOptions(attempt), dryRun: true });
  };

  try {
    const temporaryName = `d${randomSuffix(10)}`;
    const made = parseJson(
      stringifyJson(await createAs(temporaryName)).replaceAll(temporaryName, write.name),
    ) as KubeObject;
    return free === body ? made : threeWayMerge(undefined, body, made, schema);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  // The temporary name may be the cause, as a CRD's name is fixed. The real name also gives the real message.
  return createAs(write.name).catch((error: unknown) => {
    // Both errors come after validation has passed, and deleting the old object frees its name and its quota.
    if (hasStatus(error, 409) || exceedsQuota(error)) return body;
    if (attempt.serverValidation || !isAdmissionDenial(error)) throw error;
    // Any other denial may hold for the real create too, when the old object is already gone.
    const reason = messageOf(error)
      .replace(/^.*?denied (the )?request/s, '')
      .replaceAll(write.name, '');
    if (/dry.?run/i.test(reason)) return body;
    throw new DavitError(
      `${messageOf(error)}\nThat was a dry run of the create, so the old object is still there. If only dry runs are refused, delete it with kubectl and deploy again.`,
    );
  });
}

/** Deletes this object, unless it is already terminating, and waits until it is gone. */
export async function deleteAndWait(attempt: Attempt, old: KubeObject): Promise<void> {
  const { write, timeoutMs } = attempt;
  if (!old.metadata.deletionTimestamp) await attempt.deleteLive(write);
  const isGone = async (isLast: boolean) => {
    const live = await readLive(attempt);
    if (!live || live.metadata.uid !== old.metadata.uid) return true;
    if (isLast) throw new TimeoutError(stillTerminating(live, timeoutMs));
    return undefined;
  };
  const pace = { timeoutMs, intervalMs: 25, maxIntervalMs: MAX_INTERVAL_MS };
  await pollOnChanges(attempt, [{ type: write.type, ...addressOf(write) }], isGone, pace);
}

/** A quota keeps counting a deleted object until its controller notices. */
export function retryUntilQuotaIsFreed<T extends object>(
  { signal, timeoutMs = QUOTA_LAG_MS }: { signal: AbortSignal; timeoutMs?: number },
  create: () => Promise<T>,
): Promise<T> {
  const options = { signal, timeoutMs: Math.min(timeoutMs, QUOTA_LAG_MS), intervalMs: 100 };
  return retryWhile(exceedsQuota, create, { ...options, maxIntervalMs: MAX_INTERVAL_MS });
}

function exceedsQuota(error: unknown): boolean {
  return hasStatus(error, 403) && error.message.includes('exceeded quota');
}

function stillTerminating({ metadata: { finalizers = [] } }: KubeObject, timeoutMs: number): string {
  const holder = finalizers.length > 0 ? ` It is held by the finalizer ${finalizers.join(' and ')}.` : '';
  return (
    `the old object is still being deleted after ${Math.ceil(timeoutMs / 1000)}s, so the new one cannot be created.` +
    `${holder} Deploy again once it is gone.`
  );
}
