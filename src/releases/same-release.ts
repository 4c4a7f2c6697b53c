// Whether an input is the release that a set has already.
import { createHmac } from 'node:crypto';
import { stringifyJson } from '../model/json.js';
import { headerOf, isGood } from './choose.js';
import { type BodyRef, bounded, type Header } from './header.js';
import { type History, newestOf, storedParts } from './history.js';

/** The newest release, or the one that it was resuming, if that is of this commit and has succeeded with its tasks. */
export function finishedRelease(
  history: History,
  { sha, tasks }: { sha?: string; tasks: boolean },
): Header | undefined {
  const newest = newestOf(history);
  const header = newest && isGood(newest) ? newest : headerOf(history, newest?.resumes);
  if (!header || header.rollback || (tasks && header.options.tasks === false)) return undefined;
  return header.sha === bounded({ ...header, sha }).sha ? header : undefined;
}

/**
 * A digest of all that was rendered. Unlike a body, that has the hooks that were not due or are deleted after use. It has
 * Secrets too, so the key is one that only those who may list Secrets can learn. Undefined if the body is not stored.
 */
export function sourceDigest(history: History, body: BodyRef, source: readonly unknown[]): string | undefined {
  const key = storedParts(history, { body })?.[0]?.metadata.uid;
  if (!key) return undefined;
  const hmac = createHmac('sha256', key);
  for (const item of source) hmac.update(stringifyJson(item));
  return hmac.digest('hex').slice(0, 32);
}
