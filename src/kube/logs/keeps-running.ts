import { sleep } from '../../model/time.js';
import type { LogAddress } from '../cluster.js';
import { ApiError, hasStatus } from '../errors.js';
import type { Client } from '../http/client.js';
import type { HttpResponse } from '../http/exchange.js';
import { backoff } from '../http/retry.js';
import { logPath } from './logs.js';

const ATTEMPTS = 5;
/** The log of an exited container also opens, and closes a moment later. */
const MIN_WAIT_MS = 1000;

/** The kubelet keeps a followed log open only while the runtime says that the container runs. */
export async function keepsRunning(
  client: Client,
  address: LogAddress,
  ms: number,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  // A silent stream times out soon after `watchMs`.
  const end = performance.now() + Math.min(ms, client.timing.watchMs);
  const path = logPath(address, { follow: true, tailLines: 0 });
  for (let attempts = 1; attempts <= ATTEMPTS; attempts++) {
    try {
      const response = await client.stream({ path, accept: '*/*', signal });
      return await staysOpen(response, Math.max(end - performance.now(), MIN_WAIT_MS), signal);
    } catch (error) {
      // The kubelet responds with 400 for a container that is waiting to restart.
      if (hasStatus(error, 400)) return false;
      if (error instanceof ApiError && error.status < 500 && error.status !== 429) break;
      await sleep(backoff(attempts), signal);
    }
  }
  return undefined;
}

async function staysOpen(response: HttpResponse, ms: number, signal: AbortSignal): Promise<boolean> {
  const drain = async () => {
    for await (const _ of response.body);
    return false;
  };
  try {
    return await Promise.race([drain(), sleep(ms, signal).then(() => true)]);
  } finally {
    response.discard();
  }
}
