import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { type Host, hostWithOneKubeconfig } from '../../engine/host.js';
import { MAX_BYTES, TOO_LARGE } from '../../manifests/limits.js';
import { readBytes } from '../../manifests/sources.js';
import { DavitError } from '../../model/errors.js';

/** Reading starts programs such as sops and kubectl, and fifty at once would only take memory. */
export const CONCURRENT_READS = 4;

/** The host of all the targets of one command. Each of them gets the whole of standard input. */
export function sharedHost(): Host {
  const host = hostWithOneKubeconfig();
  const limit = pLimit(CONCURRENT_READS);
  let piped: Promise<Buffer | undefined> | undefined;
  return {
    ...host,
    async readManifests(options) {
      if (!options.filenames?.includes('-')) return limit(() => host.readManifests(options));
      piped ??= readBytes('-', MAX_BYTES, {});
      const bytes = await piped;
      if (!bytes) throw new DavitError(TOO_LARGE);
      return limit(() => host.readManifests({ ...options, stdin: Readable.from([bytes]) }));
    },
  };
}
