// Needs no cluster, but may install actionlint, which the unit tests must not need.
import assert from 'node:assert/strict';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { tempDir } from '../support/cleanup.js';
import { programEnv, succeeds } from '../support/programs.js';

/** What actionlint prints for a repository of the action and these workflows. It reads action.yml where one uses it. */
async function lint(workflows) {
  const isPresent = () => succeeds('actionlint', ['-version'], /^v?1\.(7\.(9|1\d)|[89]|\d\d)/);
  const env = await programEnv('actionlint', ['actionlint'], { isPresent, first: true });
  const files = workflows.map((text, index) => [`.github/workflows/${index}.yml`, text]);
  const cwd = await tempDir({ '.git/HEAD': '', ...Object.fromEntries(files) });
  for (const path of ['action.yml', 'action']) await cp(path, join(cwd, path), { recursive: true });
  const { all, exitCode } = await execa('actionlint', ['-oneline'], { cwd, env, all: true, reject: false });
  assert.equal(exitCode, all ? 1 : 0, all);
  return all;
}

describe('actionlint', () => {
  const release = () => readFile('.github/workflows/release.yml', 'utf8');

  it('accepts the action, the release workflow and the workflows in the docs', async () => {
    const examples = (await readFile('docs/ci.md', 'utf8')).match(/(?<=```yaml\n)name: [^`]*/g);
    assert(examples.some((text) => text.includes('uses: OWNER/davit@')));
    assert.equal(await lint([await release(), ...examples.map((text) => text.replace(/OWNER\/davit@\S+/g, './'))]), '');
  });

  it("knows the action's inputs and outputs", async () => {
    const wrong = (await release()).replace('stdout-file:', 'stdout:').replace('outputs.status', 'outputs.state');
    assert.match(await lint([wrong]), /input "stdout" is not defined.*property "state" is not defined/s);
  });
});
