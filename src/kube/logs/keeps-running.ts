import { sleep } from '../../model/time.js';
import type { LogAddress } from '../cluster.js';
import { ApiError, hasStatus } from '../errors.js';
import type { Client } from '../http/client.js';
import type { HttpResponse } from '../http/exchange.js';
import { backoff } from '../http/retry.js';
import { logPath } from './logs.js';

const ATTEMPTS = 5;
/** The log of a container that has ended opens too, and closes a moment later. */
const SHORTEST_MS = 1000;

/** The kubelet keeps a followed log open only while the runtime says that the container runs. */
export async function keepsRunning(
  client: Client,
  address: LogAddress,
  ms: number,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  // A quiet stream is given up soon after the length of a watch.
  const end = performance.now() + Math.min(ms, client.timing.watchMs);
  const path = logPath(address, { follow: true, tailLines: 0 });
  for (let attempts = 1; attempts <= ATTEMPTS; attempts++) {
    try {
      const response = await client.stream({ path, accept: '*/*', signal });
      return await staysOpen(response, Math.max(end - performance.now(), SHORTEST_MS), signal);
    } catch (error) {
      // The kubelet's answer for a container that waits to start again.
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
