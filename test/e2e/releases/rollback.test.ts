import assert from 'node:assert/strict';
import { execa } from 'execa';
import { customKind } from '../../support/custom-kind.js';
import { exits } from '../../support/davit.js';
import { isWriteOfSet } from '../../support/gates.js';
import {
  annotated,
  claim,
  configMap,
  deployment,
  job,
  MISSING_IMAGE,
  secret,
  server,
  taskPod,
} from '../../support/objects.js';
import { actionsOf } from '../../support/outcomes.js';
import { faultProxy } from '../../support/proxy.js';
import { errorsOf, headersIn, outline, plannedBy, releaseBox, settings, warningsOf } from './support.js';

describe('davit rollback', () => {
  it('goes one release further back each time, and anywhere with --to', async () => {
    const box = await releaseBox();
    for (const version of [1, 2, 3]) exits(0, await box.deploy(settings(version), `--current-sha=commit-${version}`));
    async function rollBack(...flags) {
      const { revision, rollbackTo } = exits(0, await box.run('rollback', ...flags)).result;
      return { revision, rollbackTo, version: await box.version() };
    }

    assert.deepEqual(await rollBack(), { revision: 4, rollbackTo: 2, version: '2' });
    assert.deepEqual(await rollBack(), { revision: 5, rollbackTo: 1, version: '1' });
    assert.match(errorsOf(exits(1, await box.run('rollback'))), /no good release to go back to.*--to/);
    assert.deepEqual(await rollBack('--to=3'), { revision: 6, rollbackTo: 3, version: '3' });
    assert.match(errorsOf(exits(1, await box.run('rollback', '--to=9'))), /Release 9 does not exist/);

    const { sha, rollback } = (await box.releases()).at(-1);
    assert.deepEqual({ sha, rollback }, { sha: 'commit-3', rollback: { from: 5, to: 3 } });
  });

  it('brings back what was pruned and prunes what was added but for data, as --dry-run says', async () => {
    const [box, proxy] = await Promise.all([releaseBox(), faultProxy()]);
    const consent = ['--prune-data', '--allow-mass-prune', '--no-verify-result'];
    exits(0, await box.deploy([settings(1), configMap('dropped')], ...consent));
    exits(0, await box.deploy([settings(2), configMap('added'), claim('data')], ...consent));
    const actions = {
      'ConfigMap/settings': 'configured',
      'ConfigMap/dropped': 'created',
      'ConfigMap/added': 'pruned',
      'PersistentVolumeClaim/data': 'prune-skipped',
    };

    const preview = exits(0, await box.runWith(proxy.env, 'rollback', '--dry-run'));
    assert.deepEqual(plannedBy(preview), actions);
    assert.match(
      preview.events.find(({ action }) => action === 'configured').diff,
      /^- +version: .2.\n\+ +version: .1./m,
    );
    assert(!proxy.requests.some(({ write }) => write));

    assert.deepEqual(actionsOf(exits(0, await box.run('rollback'))), actions);
    assert.deepEqual(await box.names('configmaps,persistentvolumeclaims'), [
      'data',
      'dropped',
      'kube-root-ca.crt',
      'settings',
    ]);
  });

  it('neither runs nor prunes a migration, and names those that have run since', async () => {
    const box = await releaseBox();
    const migration = (version) => job(`migrate-${version}`, 'true', { metadata: annotated({ phase: 'predeploy' }) });
    exits(0, await box.deploy([settings(1), migration(1), taskPod('seed-', 'true')]));
    exits(0, await box.deploy([settings(2), migration(2)]));
    const tasks = await box.names('jobs');
    assert(tasks.includes('migrate-2'));

    const run = exits(0, await box.run('rollback'));
    assert.deepEqual(actionsOf(run), { 'ConfigMap/settings': 'configured' });
    assert.match(warningsOf(run).join(), /does not undo migrations.*since: Job\/migrate-2 \(release 2\)\./);
    assert.deepEqual(await box.names('jobs'), tasks);
  });

  it('names the keys of a Secret that it changes, and leaves them with --keep-secrets', async () => {
    const box = await releaseBox();
    const release = (version) => [
      settings(version),
      secret('database', { user: 'the-shop', password: `password-${version}` }),
    ];
    const password = async () => atob((await box.get('secret/database')).data.password);
    for (const version of [1, 2, 3]) exits(0, await box.deploy(release(version)));

    assert.deepEqual(warningsOf(exits(0, await box.run('rollback', '--keep-secrets'))), []);
    assert.deepEqual([await box.version(), await password()], ['2', 'password-3']);
    exits(0, await box.run('status', '--exit-code'));

    const run = exits(0, await box.run('rollback'));
    assert.match(warningsOf(run).join(), /changes its key password\. .*--keep-secrets/);
    assert.doesNotMatch(run.stdout + run.stderr, /password-\d/);
    assert.deepEqual([await box.version(), await password()], ['1', 'password-1']);
  });

  for (const set of ['--inventory=shop', '--selector=app=shop']) {
    it(`needs no flags to go back as the release was deployed, server-side with ${set}`, async () => {
      const box = await releaseBox();
      const own = { labels: { app: 'shop' } };
      const flags = [set, '--server-side', '--field-manager=pipeline'];
      exits(0, await box.deploy(settings(1, own), ...flags));
      exits(0, await box.deploy([settings(2, own), configMap('added', {}, own)], ...flags));
      await box.apply(configMap('neighbour'));

      const run = exits(0, await box.run('rollback'));
      assert.deepEqual(actionsOf(run), { 'ConfigMap/settings': 'serverside-applied', 'ConfigMap/added': 'pruned' });
      const { data, metadata } = await box.get('configmap/settings');
      assert.deepEqual(data, { version: '1' });
      assert.deepEqual(
        metadata.managedFields.map(({ manager, operation }) => [manager, operation]),
        [['pipeline', 'Apply']],
      );
      assert(await box.get('configmap/neighbour'));
    });
  }

  it('leaves a CRD as the newer release made it, and puts its objects back', async () => {
    const [box, { definition, resource, widget }] = await Promise.all([releaseBox(), customKind({ install: false })]);
    for (const size of [1, 2]) {
      const labelled = { ...definition, metadata: { ...definition.metadata, labels: { release: `${size}` } } };
      exits(0, await box.deploy([labelled, widget('one', { size })], '--inventory=shop'));
    }
    assert.deepEqual(actionsOf(exits(0, await box.run('rollback', '--prune-data'))), { 'Widget/one': 'configured' });
    assert.equal((await box.get(`${resource}/one`)).spec.size, 1);
    assert.equal(await box.kubectl('get', 'crd', resource, '--output=jsonpath={.metadata.labels.release}'), '2');
  });
});

describe('the way back from a failed deploy', () => {
  it('is a command in the summary that works as printed, beside another set', async () => {
    const box = await releaseBox();
    const refusing = await faultProxy({
      decide: (request) => (isWriteOfSet(request) && request.method === 'POST' ? { status: 422 } : undefined),
    });
    exits(0, await box.deploy(configMap('neighbour'), '--inventory=blog'));
    exits(0, await box.deploy(settings(1), '--inventory=shop'));
    const next = [
      settings(2, annotated({ phase: 'predeploy' })),
      configMap('refused', {}, annotated({ phase: 'postdeploy' })),
    ];
    const { stderr, result } = exits(1, await box.deployWith(refusing.env, next, '--inventory=shop'));
    assert.equal(await box.version(), '2');

    const [printed] = /davit rollback .*$/m.exec(stderr);
    assert.equal(printed, result.rollbackCommand);
    await execa('sh', ['-c', `davit() { "$NODE" "$TEST_BIN" "$@"; }; ${printed}`], { env: { NODE: process.execPath } });
    assert.equal(await box.version(), '1');
  });

  it('ends on the last good release with --rollback-on-failure, if the one before was broken too', async () => {
    const box = await releaseBox();
    const release = (version, image) => [
      settings(version),
      deployment('web', { release: version, containers: server(image && { image }) }),
    ];
    exits(0, await box.deploy(release(1)));
    exits(1, await box.deploy(release(2, MISSING_IMAGE)));

    const run = exits(1, await box.deploy(release(3, MISSING_IMAGE), '--rollback-on-failure'));
    assert.equal(run.result.rollbackTo, 1);
    assert.doesNotMatch(run.stderr, /rollback failed/i);
    assert.equal(await box.version(), '1');
    assert.equal((await box.get('deployment/web')).spec.template.metadata.labels.release, '1');
    assert.deepEqual(outline(await headersIn(box)), ['1 success', '2 failure', '3 failure']);
    assert.equal(exits(0, await box.run('status', '--exit-code')).result.revision, 1);
  });
});
