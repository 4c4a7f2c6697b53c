import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const REMEDY = 'Use the action at the tag of a release, or install davit and set the input "executable".';

/** The release workflow gives this platform's archive the same name. */
export const ARCHIVE = `davit-${process.platform}-${process.arch}.tar.gz`;

async function get(url, signal) {
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    signal.throwIfAborted();
    throw new Error(`${url} cannot be downloaded (${error.cause?.code ?? error.message}). ${REMEDY}`);
  }
}

/** Unpacks the release that has this checkout's version into `dir`. Returns the executable's path. */
export async function download(dir, sha256, signal) {
  const { GITHUB_SERVER_URL: server, GITHUB_ACTION_REPOSITORY: repository } = process.env;
  if (!repository) throw new Error(`A local action has no release to download. ${REMEDY}`);
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  const release = `${server}/${repository}/releases/download/v${version}`;

  const archive = await get(`${release}/${ARCHIVE}`, signal);
  const listed = async () => {
    const lines = String(await get(`${release}/SHA256SUMS`, signal)).split('\n');
    return lines.find((line) => line.endsWith(` ${ARCHIVE}`))?.split(' ')[0];
  };
  const expected = sha256.toLowerCase() || (await listed());
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== expected) {
    const wanted = sha256 ? `the input "sha256" is ${sha256}` : `SHA256SUMS lists ${expected ?? 'none'}`;
    throw new Error(`${release}/${ARCHIVE} has the checksum ${actual}, but ${wanted}. It was not run.`);
  }

  writeFileSync(join(dir, ARCHIVE), archive);
  // GNU tar would take the drive of an absolute Windows path for a host.
  execFileSync('tar', ['-xzf', ARCHIVE], { cwd: dir });
  return join(dir, process.platform === 'win32' ? 'davit.exe' : 'davit');
}
