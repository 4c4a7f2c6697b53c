import pLimit from 'p-limit';
import { DavitError, type Problem } from '../model/errors.js';
import type { Findings, InputOptions } from './options.js';
import { decryptIfSops } from './sops.js';
import type { SourceText } from './source.js';

/** Each decryption may be a request to a key service. */
const CONCURRENCY = 4;

/** Replaces each SOPS file with its plaintext. One that fails is omitted and added to `problems`. */
export async function decryptSources(
  sources: SourceText[],
  isCandidate: (source: SourceText) => boolean,
  options: InputOptions,
  { problems }: Findings,
): Promise<SourceText[]> {
  async function decrypt(source: SourceText): Promise<SourceText | Problem[]> {
    options.signal?.throwIfAborted();
    try {
      return isCandidate(source) ? { ...source, ...(await decryptIfSops(source.file, source.text, options)) } : source;
    } catch (error) {
      if (error instanceof DavitError) return error.problems;
      throw error;
    }
  }

  const limit = pLimit(CONCURRENCY);
  // All of them end before an abort is passed on, so that each has removed its temporary file.
  const outcomes = await Promise.allSettled(sources.map((source) => limit(decrypt, source)));
  const results: SourceText[] = [];
  for (const outcome of outcomes) {
    if (outcome.status === 'rejected') throw outcome.reason;
    if (Array.isArray(outcome.value)) problems.push(...outcome.value);
    else results.push(outcome.value);
  }
  return results;
}
