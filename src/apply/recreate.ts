// Making way for a new object of the same name.

import { ApiError, hasStatus } from '../kube/errors.js';
import { TimeoutError } from '../model/errors.js';
import { parseJson, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { randomSuffix } from '../model/random.js';
import { sleep } from '../model/time.js';
import { type Attempt, addressOf, readLive, updateOptions } from './attempt.js';
import { creationBody, withoutAllocatedAddresses } from './merge/replacement.js';
import { threeWayMerge } from './merge/three-way.js';

const LONGEST_PAUSE_MS = 1000;
const QUOTA_LAG_MS = 15_000;

/** A dry run of the create, while the old object still has the name. */
export async function rehearseCreate(attempt: Attempt, old: KubeObject): Promise<KubeObject> {
  const { cluster, write, schema } = attempt;
  const body = creationBody(write);
  const free = withoutAllocatedAddresses(body, old);
  const createAs = (name: string) => {
    const object = { ...free, metadata: { ...free.metadata, name } };
    return cluster.create(write.type, object, { ...updateOptions(attempt), dryRun: true });
  };

  try {
    const standIn = `d${randomSuffix(10)}`;
    const made = parseJson(stringifyJson(await createAs(standIn)).replaceAll(standIn, write.name)) as KubeObject;
    return free === body ? made : threeWayMerge(undefined, body, made, schema);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  // The stand-in may be what was refused: a CRD's name is not free to choose. The real name also gives the real message.
  return createAs(write.name).catch((error: unknown) => {
    // Both come only after validation, and the old object gives up its name and its share of the quota.
    if (hasStatus(error, 409) || exceedsQuota(error)) return body;
    throw error;
  });
}

/** Deletes this very object, if it is not going already, and waits until it is gone. */
export async function remove(attempt: Attempt, old: KubeObject): Promise<void> {
  const { cluster, write, signal, timeoutMs } = attempt;
  const { uid = '', deletionTimestamp } = old.metadata;
  if (!deletionTimestamp) await cluster.delete(write.type, addressOf(write), { uid, signal });

  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 25; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const live = await readLive(attempt);
    if (live?.metadata.uid !== uid) return;
    if (Date.now() >= deadline) throw new TimeoutError(stillThere(live, timeoutMs));
    await sleep(Math.min(pauseMs, deadline - Date.now()), signal);
  }
}

/** A quota goes on counting a deleted object until its controller notices. */
export async function onceQuotaIsFreed({ signal, timeoutMs }: Attempt, create: () => Promise<KubeObject>) {
  const deadline = Date.now() + Math.min(timeoutMs, QUOTA_LAG_MS);
  for (let pauseMs = 100; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await create();
    } catch (error) {
      if (!exceedsQuota(error) || Date.now() >= deadline) throw error;
    }
    await sleep(pauseMs, signal);
  }
}

function exceedsQuota(error: unknown): boolean {
  return hasStatus(error, 403) && error.message.includes('exceeded quota');
}

function stillThere({ metadata: { finalizers = [] } }: KubeObject, timeoutMs: number): string {
  const holder = finalizers.length > 0 ? ` It is held by the finalizer ${finalizers.join(' and ')}.` : '';
  return (
    `the old object is still being deleted after ${Math.ceil(timeoutMs / 1000)}s, so the new one cannot be created.` +
    `${holder} Deploy again once it is gone.`
  );
}
