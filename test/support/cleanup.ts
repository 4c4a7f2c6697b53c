import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const pending = [];

/** Runs after the current test, last registered first. */
export function afterTest(cleanup) {
  pending.push(cleanup);
}

export async function runCleanups() {
  while (pending.length > 0) await pending.pop()();
}

/** A directory that holds these files, by relative path, until the test ends. */
export async function tempDir(files = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'davit-test-'));
  afterTest(() => rm(dir, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), content);
  }
  return dir;
}
