// The single executable, for the real-cluster tests.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildBinary, EXECUTABLE } from '../../scripts/binary.js';
import { until } from './until.js';

/** The executable's path. The first test of a run that asks builds it, and those in other workers wait. */
export async function binary() {
  const dir = join(dirname(process.env.TEST_BIN), 'bin');
  const outcome = `${dir}.outcome`;
  const isFirst = await mkdir(dir).then(
    () => true,
    (error) => (error.code === 'EEXIST' ? false : Promise.reject(error)),
  );
  if (isFirst) {
    const failure = await buildBinary(dir).then(() => '', String);
    await writeFile(`${outcome}.new`, failure);
    await rename(`${outcome}.new`, outcome);
  }
  await until(() => existsSync(outcome), 200_000);
  const failure = await readFile(outcome, 'utf8');
  if (failure) throw new Error(`The executable could not be built. ${failure}`);
  return join(dir, EXECUTABLE);
}
