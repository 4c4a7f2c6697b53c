import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile, symlink } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import manifest from '../../package.json' with { type: 'json' };
import { LOOKUP } from '../../src/report/statsd/lookup-script.js';
import { installed } from '../cluster/provider.js';
import { binary } from '../support/binary.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { ejsonKey, ejsonKeysSecret } from '../support/ejson.js';
import { lockHolders } from '../support/gates.js';
import { configMap, deployment } from '../support/objects.js';
import { rubyEnv } from '../support/ruby.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';
import { chartWith, helmEnv } from './helm/support.js';

/** Runs the executable with a PATH that has only these programs, each taken from the PATH of its environment. */
async function withOnly(programs, env = {}) {
  const PATH = await tempDir();
  for (const [name, from] of Object.entries(programs)) {
    const places = from.PATH.split(delimiter).map((dir) => join(dir, name));
    await symlink(places.find(existsSync), join(PATH, name));
  }
  const executable = await binary();
  return async (...args) =>
    exits(0, await execa(executable, args, { cwd: PATH, env: { ...env, PATH }, stdin: 'ignore', reject: false }));
}

describe('the single executable, with no Node on the PATH', () => {
  it('deploys EJS and ERB templates and EJSON, and Node warns of nothing', async () => {
    const [box, key] = [await sandbox(), ejsonKey()];
    await box.apply(ejsonKeysSecret(key));
    const dir = await tempDir({
      'a.yaml.ejs': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ejs }\ndata: <%- partial("data") %>\n',
      'partials/data.yaml.ejs': 'word: <%= word.toUpperCase() %>\n',
      'b.yaml.erb': toYaml(configMap('erb', { word: '<%= word.reverse %>' })),
      'secrets.ejson': key.file({ db: { _type: 'Opaque', data: { password: key.encrypt('hunter2') } } }),
    });
    // V8 rejects the code cache under this flag.
    const davit = await withOnly({ ruby: await rubyEnv() }, { NODE_OPTIONS: '--max-old-space-size=999' });

    const { stderr } = await davit('deploy', box.namespace, box.context, '-f', dir, '--bindings=word=ship');
    assert.match(stderr, /Result: SUCCESS/);
    assert.doesNotMatch(stderr, /\(\w+:\d+\) .*Warning/);
    assert.deepEqual((await box.get('configmap/ejs')).data, { word: 'SHIP' });
    assert.deepEqual((await box.get('configmap/erb')).data, { word: 'pihs' });
    assert.deepEqual((await box.get('secret/db')).data, { password: btoa('hunter2') });
  });

  it('deploys a chart', async () => {
    const [box, helm] = [await sandbox(), await helmEnv()];
    const chart = await chartWith(configMap('chart', { release: 'of {{ .Release.Name }}' }));
    const davit = await withOnly({ helm }, helm);
    await davit('deploy', box.namespace, box.context, '--chart', chart, '--release=shop');
    assert.deepEqual((await box.get('configmap/chart')).data, { release: 'of shop' });
  });

  it('draws on a terminal, and releases the lock after Ctrl-C', async function () {
    if (!process.env.CI && !(await installed('tmux'))) this.skip();
    const box = await sandbox();
    const dir = await tempDir({ 'web.yaml': toYaml(deployment('web', { pod: { nodeSelector: { disk: 'none' } } })) });
    const terminal = await openTerminal(dir, { env: { DAVIT: await binary() } });
    afterTest(terminal.close);
    const deploy = `PATH=/none "$DAVIT" deploy ${box.namespace} ${box.context} -f web.yaml`;
    await terminal.type(`sh -c 'trap : INT; ${deploy}; echo "exit=$?"'`);
    await until(async () => /! Deployment\/web|exit=\d/.test(await terminal.history()));
    assert.equal(await terminal.cursorVisible(), false, await terminal.history());
    assert.equal((await lockHolders(box)).length, 1);

    await terminal.press('C-c');
    await until(async () => /exit=\d/.test(await terminal.history()));
    assert.match(await terminal.history(), /Result: INTERRUPTED.*exit=130/s);
    assert.deepEqual(await lockHolders(box), []);
  });

  it("prints its version and help, and looks up StatsD's host, but runs no other script", async () => {
    const davit = await withOnly({});
    assert.equal((await davit('--version')).stdout, `davit ${manifest.version}`);
    assert.match((await davit('--help')).stdout, /^Usage: davit /);
    assert.equal((await davit('-e', LOOKUP, '--', 'localhost')).stdout, '127.0.0.1');
    await assert.rejects(davit('-e', '0'), /unknown option '-e'/);
  });

  it('comes with the licences of davit, its packages and Node', async () => {
    const dir = dirname(await binary());
    assert.equal(await readFile(join(dir, 'LICENSE'), 'utf8'), await readFile('LICENSE', 'utf8'));
    const notices = await readFile(join(dir, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    assert.match(notices, /^listr2 .*^Node\.js is licensed for use as follows/ms);
  });
});
