import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { viewer } from '../support/account.js';
import { tempDir } from '../support/cleanup.js';
import { customKind } from '../support/custom-kind.js';
import { davit, exits } from '../support/davit.js';
import { ejsonKey, ejsonKeysSecret } from '../support/ejson.js';
import { configMap, deployment, secret, taskPod } from '../support/objects.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';
import { chartBox, chartOf } from './helm/support.js';

describe('a reviewed plan', () => {
  it('goes from a diff by the view role to one deploy of two targets', async () => {
    const [eu, us] = await Promise.all([sandbox(), sandbox()]);
    const key = ejsonKey();
    const sealed = (value) => key.file({ sealed: { _type: 'Opaque', data: { password: key.encrypt(value) } } });
    const targets = {
      eu: { context: eu.context, namespace: eu.namespace },
      us: { context: us.context, namespace: us.namespace, tasks: false },
    };
    const cwd = await tempDir({
      'davit.yaml': stringify({ name: 'shop', defaults: { filenames: ['k8s'] }, targets }),
      'k8s/app.yaml.ejs': toYaml([
        configMap('build', { id: '<%= deployment_id %>' }),
        secret('db', { password: '<%= password %>' }),
        deployment('web', { spec: { replicas: 0 } }),
        taskPod('migrate-<%= deployment_id %>', 'true'),
      ]),
      'k8s/secrets.ejson': sealed('sealed-password'),
    });
    const [env] = await Promise.all([viewer(eu, us), ...[eu, us].map((box) => box.apply(ejsonKeysSecret(key)))]);
    const flags = (password) => ['--all-targets', '--bindings', `password=${password}`];
    const deploy = (password) => davit(['deploy', ...flags(password), '--plan', 'plan.json'], { cwd });
    const save = (...more) =>
      davit(['diff', ...flags('reviewed-password'), '--no-dry-run', '--save-plan', 'plan.json', ...more], { cwd, env });

    exits(2, await save('--exit-code'));
    assert.doesNotMatch(readFileSync(join(cwd, 'plan.json'), 'utf8'), /(reviewed|sealed)-password|EJ\[/);

    await us.apply(configMap('build', { id: 'by-hand' }));
    assert.match(exits(1, await deploy('reviewed-password')).stderr, /ConfigMap\/build: the plan would create it/);
    assert.deepEqual(await eu.names('configmaps,secrets,pods'), ['ejson-keys', 'kube-root-ca.crt']);
    assert.deepEqual(await eu.records(), []);

    await us.kubectl('delete', 'configmap/build');
    exits(0, await deploy('reviewed-password'));
    const pods = await eu.list('pods');
    assert.deepEqual(await eu.names('pods'), [`migrate-${(await eu.get('configmap/build')).data.id}`]);

    writeFileSync(join(cwd, 'k8s/secrets.ejson'), sealed('another-password'));
    const { stderr } = exits(1, await deploy('another-password'));
    assert.match(stderr, /Release 1 has been deployed since the plan was made/);
    for (const name of ['db', 'sealed'])
      assert.match(stderr, new RegExp(`Secret/${name}: its manifest is not the reviewed one, at data\\.`));
    assert.equal((await eu.list('pods'))[0].metadata.uid, pods[0].metadata.uid);

    exits(1, await save('--bindings', '@missing.yaml'));
    assert.equal(existsSync(join(cwd, 'plan.json')), false);
  });

  it("creates a namespace and a chart's CRDs only for the plan that was saved", async () => {
    const [box, { resource, definition, widget }] = await Promise.all([
      chartBox(4, { create: false }),
      customKind({ install: false }),
    ]);
    const chart = await chartOf({
      'crds/widgets.yaml': definition,
      'templates/all.yaml': [widget('widget'), configMap('a', { size: '{{ .Values.size }}x' })],
    });
    const file = join(await tempDir(), 'plan.json');
    const run = (command, size, flag) =>
      box.startChart(command, chart, ['--create-namespace', '--set', `size=${size}`, flag, file]).done;

    exits(0, await run('diff', 1, '--save-plan'));
    assert.match(exits(1, await run('deploy', 2, '--plan')).stderr, /ConfigMap\/a: its manifest .* at data\.size\./);
    assert.equal(await kubectl(['get', `namespace/${box.namespace}`, `crd/${resource}`, '--ignore-not-found']), '');
    assert.equal(exits(0, await run('deploy', 1, '--plan')).resource('Widget/widget').action, 'created');
  });
});
