import assert from 'node:assert/strict';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installed } from '../cluster/provider.js';
import { openApi } from '../support/api.js';
import { binary } from '../support/binary.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { kubectl, uniqueName } from '../support/sandbox.js';
import { openTerminal } from '../support/tmux.js';
import { missingLine, stepsOf } from '../support/transcript.js';
import { until } from '../support/until.js';

/** The test cluster, under the name that the page gives it. */
async function kubeconfig() {
  const config = JSON.parse(await kubectl(['config', 'view', '--minify', '--flatten', '--output=json']));
  config['current-context'] = config.contexts[0].name = 'kind-kind';
  return JSON.stringify(config);
}

/** A shell in an empty directory, with nothing on its PATH but the executable. */
async function openShell(cwd) {
  const [own, bin] = [await tempDir({ kubeconfig: await kubeconfig() }), await tempDir()];
  await symlink(await binary(), join(bin, 'davit'));
  const terminal = await openTerminal(own, {
    cwd,
    columns: 160,
    rows: 50,
    env: { KUBECONFIG: join(own, 'kubeconfig') },
  });
  afterTest(terminal.close);
  await terminal.type(`PATH='${bin}' PS1='<exit $?> '`);
  const parts = async () => (await terminal.history()).split(/^<exit (\d+)> ?/m);
  await until(async () => (await parts()).length > 1);

  return async (command, answer) => {
    const { length } = await parts();
    await terminal.type(command);
    const hasEnded = async () => (await parts()).length > length;
    if (answer) {
      await until(async () => /\[y\/N\]/.test(await terminal.screen()) || hasEnded(), 120_000);
      await terminal.type(answer);
    }
    await until(hasEnded, 180_000);
    const [typed, exitCode] = (await parts()).slice(length - 1);
    return { output: typed.replace(/.*\n/, ''), exitCode: Number(exitCode) };
  };
}

describe('the tutorial', () => {
  it('works as it is written, in a terminal, with the executable alone', async function () {
    if (!process.env.CI && !(await installed('tmux'))) this.skip();
    this.timeout(480_000);
    const [name, dir, request] = [uniqueName(), await tempDir(), await openApi()];
    const namespaces = ['staging', 'production'].map((target) => `/api/v1/namespaces/${name}-${target}`);
    for (const path of namespaces) afterTest(() => request('DELETE', path));
    // The project's name gives its namespaces theirs. The starter's objects are always called shop.
    const page = (await readFile('docs/tutorial.md', 'utf8')).replace(
      /(?<=(init|cd|in) )shop\b|shop(?=-(staging|production))/g,
      name,
    );
    const steps = stepsOf(page);
    const run = await openShell(dir);

    for (const [index, { command, output, excerpt, file = 'davit.yaml', before, after }] of steps.entries()) {
      if (command) {
        const ran = await run(command, /\[y\/N\] (\w+)/.exec(output)?.[1]);
        const next = steps[index + 1];
        const exitCode = next?.command === 'echo $?' ? Number(next.output) : 0;
        const outcome = { exitCode: ran.exitCode, missing: missingLine(output, ran.output) };
        assert.deepEqual(outcome, { exitCode, missing: undefined }, `${JSON.stringify(outcome)}\n${ran.output}`);
        continue;
      }
      const path = join(dir, name, file);
      const text = await readFile(path, 'utf8');
      assert(text.includes(excerpt ?? before), `${file} lacks\n${excerpt ?? before}`);
      if (before) await writeFile(path, text.replace(before, after));
    }
    assert.match(steps.at(-1).command, /^davit delete/);
    for (const path of namespaces) assert.equal(await request('GET', path), undefined);
  });
});
