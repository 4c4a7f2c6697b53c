import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { viewer } from '../support/account.js';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { ejsonKey, ejsonKeysSecret } from '../support/ejson.js';
import { configMap, deployment, secret, service, taskPod } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { chartBox, chartWith } from './helm/support.js';

describe('davit diff with the view role', () => {
  it('checks for drift without a dry run, and says what it did not compare', async () => {
    const box = await sandbox();
    const key = ejsonKey();
    const sealed = { _type: 'Opaque', data: { password: key.encrypt('a-password') } };
    const dir = await tempDir({ 'secrets.ejson': key.file({ sealed }) });
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'app' }, rules: [] };
    const web = deployment('web', { spec: { replicas: 0 } });
    const input = toYaml([
      configMap('a'),
      secret('db', { key: 'value-one' }),
      role,
      web,
      service('web'),
      taskPod('migrate', 'true'),
    ]);
    const [asViewer] = await Promise.all([viewer(box), box.apply(ejsonKeysSecret(key))]);
    const env = {
      ...asViewer,
      GITHUB_ACTIONS: 'true',
      FORCE_COLOR: '0',
      GITHUB_STEP_SUMMARY: join(await tempDir(), 'summary.md'),
    };
    const args = [box.namespace, box.context, '-f', '-', '-f', dir, '--no-tasks'];
    const run = (command, ...flags) => davit([command, ...args, ...flags], { input, env });
    exits(0, await davit(['deploy', ...args, '--no-verify-result'], { input }));
    assert.equal(await box.get('pod/migrate'), undefined);

    const { stdout } = exits(0, await run('diff', '--no-dry-run', '--exit-code'));
    assert.deepEqual(stdout.split('\n').slice(0, 4), [
      'not compared:',
      '? Secret/db: this account may not read it',
      '? Role/app: this account may not read it',
      '? Secret/sealed: this account may not read the key that decrypts it',
    ]);
    assert.match(
      stdout,
      /^No changes in what was compared: 3 to leave unchanged\. Not compared: 3 objects, the prunes of \d+ kinds\.$/m,
    );

    await box.kubectl('patch', 'configmap/a', '--patch={"data":{"key":"edited"}}');
    const drifted = exits(2, await run('diff', '--no-dry-run', '--exit-code', '--output', 'json'));
    assert.match(drifted.events.find(({ action }) => action === 'configured').diff, /^- {2}key: edited$/m);
    assert.equal(drifted.resource('Secret/db').action, 'not-compared');
    assert.ok(drifted.result.notCompared.kinds.includes('Lease.coordination.k8s.io'));

    const comment = exits(0, await run('diff', '--no-dry-run', '--output', 'markdown')).stdout;
    assert.match(comment, /^### Plan: 1 to change, 2 to leave unchanged\. Not compared: 3 objects/);
    assert.match(comment, /<code>ConfigMap\/a<\/code>.*\n\n```diff\n[^`]*^- {2}key: edited$/m);
    assert.equal(await readFile(env.GITHUB_STEP_SUMMARY, 'utf8'), `\n${comment}\n`);

    const refused = exits(1, await run('diff')).stderr;
    assert.match(refused, /read access only, pass --no-dry-run/);
  });

  it('renders a chart that looks up a Secret, and says that it could not see Helm', async () => {
    const box = await chartBox();
    const looked = '# {{ lookup "v1" "Secret" .Release.Namespace "db" | len }}';
    const chart = await chartWith(configMap('a'), secret('db', { key: 'value-one' }), looked);
    const env = await viewer(box);
    exits(0, await box.deployChart(chart));
    const run = exits(0, await box.startChart('diff', chart, ['--no-dry-run', '--exit-code'], { env }).done);
    assert.match(run.stderr, /rendered as if no lookup found anything/);
    assert.deepEqual(
      [run.resource('ConfigMap/a').action, run.resource('Secret/db').action],
      ['unchanged', 'not-compared'],
    );
    assert.equal(run.result.notCompared.helmRelease, 'shop');
  });
});
