import assert from 'node:assert/strict';
import { installed } from '../cluster/provider.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { configMap } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

/** A namespace with one release for each value. */
async function deployed(...values) {
  const box = await sandbox();
  for (const key of values) exits(0, await box.deploy(configMap('settings', { key })));
  return { ...box, run: (command, ...flags) => davit([command, box.namespace, box.context, ...flags]) };
}

describe('the output of the commands for releases', () => {
  it('has the answers of history and status on stdout, and nothing on stderr', async () => {
    const { run, kubectl } = await deployed('one', 'two');
    const history = exits(0, await run('history'));
    assert.match(history.stdout, /^ {2}1 +success .*\n\* 2 +success /m);
    assert.equal(exits(0, await run('history', '--output', 'json')).result.releases.length, 2);

    exits(0, await run('status', '--exit-code'));
    await kubectl('patch', 'configmap/settings', '--patch', '{"data":{"key":"edited"}}');
    const status = exits(0, await run('status'));
    assert.match(status.stdout, /^Release +2: success[\s\S]*^Lock +free[\s\S]*^drifted +ConfigMap\/settings/m);
    exits(2, await run('status', '--exit-code'));
    assert.equal(history.stderr + status.stderr, '');
  });

  it('has the diff of a rollback, and then its release', async () => {
    const { run } = await deployed('one', 'two');
    const preview = exits(0, await run('rollback', '--dry-run'));
    assert.match(preview.stdout, /^Rollback to release 1\n[\s\S]*\| \+ +key: one/);
    assert.doesNotMatch(preview.stderr, /Phase|Result/);
    assert.match(exits(0, await run('rollback')).stderr, /Release: 3, a rollback to release 1/);
  });

  it('has the plan of a delete that nobody can confirm', async () => {
    const { run, get } = await deployed('one');
    assert.match(exits(0, await run('delete', '--dry-run')).stdout, /- delete ConfigMap\/settings/);
    const refused = exits(1, await run('delete'));
    assert.match(refused.stdout, /- delete ConfigMap\/settings/);
    assert.match(refused.stderr, /--yes/);
    assert.doesNotMatch(refused.stderr, /Deleted:|Phase/);
    assert(await get('configmap/settings'));
    assert.match(exits(0, await run('delete', '--yes')).stderr, /Deleted: .*ConfigMap\/settings/);
  });
});

describe('delete on a real terminal', () => {
  before(async function () {
    if (!process.env.CI && !(await installed('tmux'))) this.skip();
  });

  async function atPrompt(redirect = '') {
    const box = await deployed('one');
    const terminal = await openTerminal(await tempDir(), { env: { NODE: process.execPath } });
    afterTest(terminal.close);
    await terminal.type(`"$NODE" "$TEST_BIN" delete ${box.namespace} "$TEST_CONTEXT" ${redirect}; echo "exit=$?"`);
    const shown = (pattern) => until(async () => pattern.test(await terminal.history()) && terminal.history());
    assert.match(await shown(/\[y\/N\]|exit=\d/), /- delete ConfigMap\/settings[\s\S]*Delete \d objects from/);
    return { ...box, ...terminal, ended: () => shown(/exit=\d/) };
  }

  for (const keys of [['Enter'], ['n', 'Enter'], ['C-c'], ['C-d']]) {
    it(`deletes nothing after ${keys.join(' ')}`, async () => {
      const { press, ended, get } = await atPrompt();
      for (const key of keys) await press(key);
      assert.match(await ended(), /\nNothing was deleted\.\nexit=1/);
      assert(await get('configmap/settings'));
    });
  }

  it('shows the plan although stdout is redirected, and deletes after a yes', async () => {
    const { type, ended, get } = await atPrompt('>/dev/null');
    await type('y');
    assert.match(await ended(), /Deleted: .*ConfigMap\/settings.*\nexit=0/);
    assert.equal(await get('configmap/settings'), undefined);
  });

  it('does not delete what joined the set after the plan was shown', async () => {
    const { type, ended, deploy, get } = await atPrompt();
    exits(0, await deploy([configMap('settings'), configMap('late')]));
    await type('y');
    assert.match(await ended(), /exit=1/);
    assert(await get('configmap/late'));
  });
});
