import assert from 'node:assert/strict';
import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { tempDir } from '../support/cleanup.js';

describe('the code cache', () => {
  it('is written after a run that worked, unless turned off, and replaced if V8 refuses it', async () => {
    const dir = await tempDir();
    await cp(dirname(process.env.TEST_BIN), dir, { recursive: true, filter: (path) => !path.includes('.cache') });
    const run = (word, env = {}) => execa(process.execPath, [join(dir, 'davit.js'), word], { env, reject: false });
    const caches = async () => (await readdir(dir)).filter((name) => name.includes('.cache'));

    await Promise.all([run('mistyped'), run('version', { NODE_DISABLE_COMPILE_CACHE: '1' })]);
    assert.deepEqual(await caches(), []);

    const { stdout } = await run('version');
    const cache = join(dir, ...(await caches()));
    await writeFile(cache, 'not what V8 wrote');
    assert.equal((await run('version')).stdout, stdout);
    assert((await readFile(cache)).length > 1000);
    assert.equal((await run('version')).stdout, stdout);
  });
});
