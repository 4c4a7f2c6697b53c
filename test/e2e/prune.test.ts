import assert from 'node:assert/strict';
import { LAST_APPLIED } from '../../src/apply/merge/last-applied.js';
import { tempDir } from '../support/cleanup.js';
import { customKind } from '../support/custom-kind.js';
import { davit, exits } from '../support/davit.js';
import { annotated, autoscaler, claim, configMap, deployment, job, role, secret } from '../support/objects.js';
import { actionsOf, phasesOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';

const stays = configMap('stays');
const ours = async (box) => (await box.names('configmaps')).filter((name) => name !== 'kube-root-ca.crt');
const guardsOf = (run) =>
  Object.fromEntries(
    run.result.resources.filter(({ action }) => action === 'prune-skipped').map(({ name, reason }) => [name, reason]),
  );

describe('pruning', () => {
  it('refuses empty input, only comments, and input that has lost most of the set', async () => {
    const box = await sandbox();
    const ten = Array.from({ length: 10 }, (_, i) => configMap(`part-${i}`));
    exits(0, await box.deploy(ten));
    assert.match(exits(1, await box.deploy('')).stderr, /input holds no objects/);
    assert.match(exits(1, await box.deploy('# nothing\n---\n# here\n')).stderr, /input holds no objects/);
    assert.match(exits(1, await box.deploy(ten[0])).stderr, /would prune 9 of the 10 .*--allow-mass-prune/);
    assert.equal((await ours(box)).length, 10);

    exits(0, await box.deploy(ten[0], '--allow-mass-prune'));
    assert.deepEqual(await ours(box), ['part-0']);
  });

  it('refuses an empty pipe beside other input, and an empty file if it would then prune', async () => {
    const box = await sandbox();
    const cwd = await tempDir({ 'stays.yaml': toYaml(stays), 'rendered.yaml': '' });
    const deploy = (input, ...files) =>
      davit(['deploy', box.namespace, box.context, '-f', 'stays.yaml', ...files], { cwd, input });
    exits(0, await deploy(toYaml(configMap('piped')), 'rendered.yaml', '-'));
    assert.match(exits(1, await deploy('', '-')).stderr, /<stdin> +this pipe produced no objects/);
    assert.match(
      exits(1, await deploy('', 'rendered.yaml')).stderr,
      /rendered\.yaml +this holds no objects.*ConfigMap\/piped/,
    );
    assert.deepEqual(await ours(box), ['piped', 'stays']);
  });

  it('keeps a claim and a marked ConfigMap and says so; --prune-data takes only the claim', async () => {
    const box = await sandbox();
    exits(
      0,
      await box.deploy(
        [stays, claim('data'), configMap('marked', {}, annotated({ prune: false }))],
        '--no-verify-result',
      ),
    );
    const careful = exits(0, await box.deploy(stays));
    assert.deepEqual(guardsOf(careful), { data: 'Data', marked: 'KeepMarker' });
    assert.match(careful.stderr, /PersistentVolumeClaim\/data.*--prune-data/);
    assert.match(careful.stderr, /2 skipped/);

    const thorough = exits(0, await box.deploy(stays, '--prune-data'));
    assert.deepEqual(actionsOf(thorough), {
      'ConfigMap/stays': 'unchanged',
      'ConfigMap/marked': 'prune-skipped',
      'PersistentVolumeClaim/data': 'pruned',
    });
    await box.kubectl('wait', '--for=delete', 'pvc/data', '--timeout=120s');
  });

  it('refuses to force-replace a claim without --prune-data', async () => {
    const box = await sandbox();
    const forced = claim('data', annotated({ 'deploy-method-override': 'replace-force' }));
    exits(0, await box.deploy(forced, '--no-verify-result'));
    const { uid } = (await box.get('persistentvolumeclaim/data')).metadata;
    assert.match(
      exits(1, await box.deploy(forced, '--no-verify-result')).stderr,
      /replace-force would delete it.*--prune-data/,
    );
    assert.equal((await box.get('persistentvolumeclaim/data')).metadata.uid, uid);
  });

  it('refuses to rerun a Job that owns a claim without --prune-data', async () => {
    const box = await sandbox();
    const backup = job('backup', 'true', { metadata: annotated({ phase: 'predeploy' }) });
    exits(0, await box.deploy(backup));
    const { apiVersion, kind, metadata } = await box.get('job/backup');
    const owned = claim('dump', { ownerReferences: [{ apiVersion, kind, name: 'backup', uid: metadata.uid }] });
    await kubectl(['create', '-n', box.namespace, '-f', '-'], { input: toYaml(owned) });

    assert.match(exits(1, await box.deploy(backup)).stderr, /it owns PersistentVolumeClaim\/dump.*--prune-data/);
    assert.equal((await box.get('job/backup')).metadata.uid, metadata.uid);
    exits(0, await box.deploy(backup, '--prune-data'));
    await box.kubectl('wait', '--for=delete', 'pvc/dump', '--timeout=120s');
  });

  it('prunes what kubectl applied, of any kind, but not what others made or claim', async () => {
    const [box, { widget, resource }] = await Promise.all([sandbox(), customKind()]);
    await box.apply([role('old'), widget('old'), widget('database'), secret('ejson-keys', {})]);
    const { apiVersion, kind, metadata } = await box.get(`${resource}/database`);
    const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid };
    await kubectl(['create', '-n', box.namespace, '-f', '-'], {
      input: toYaml([configMap('by-hand'), configMap('copy'), claim('volume', { ownerReferences: [owner] })]),
    });
    await box.kubectl('annotate', 'configmap/copy', `${LAST_APPLIED}=${metadata.annotations[LAST_APPLIED]}`);
    await box.apply([
      configMap('controlled', {}, { ownerReferences: [{ ...owner, controller: true }] }),
      configMap('helms', {}, { annotations: { 'meta.helm.sh/release-name': 'cache' } }),
    ]);

    const run = exits(0, await box.deploy(stays));
    assert.deepEqual(guardsOf(run), {
      database: 'Data',
      'ejson-keys': 'EjsonKeys',
      copy: 'CopiedAnnotation',
      controlled: 'Controlled',
      helms: 'Claimed',
    });
    assert.deepEqual(await ours(box), ['by-hand', 'controlled', 'copy', 'helms', 'stays']);
    assert.deepEqual([await box.names('roles'), await box.names(resource)], [[], ['database']]);
  });

  it('prunes only within the selector, and nothing under --no-prune', async () => {
    const box = await sandbox();
    const of = (team, name) => configMap(name, {}, { labels: { team } });
    exits(0, await box.deploy([of('a', 'a1'), of('a', 'a2'), of('b', 'b1')]));
    exits(0, await box.deploy(of('a', 'a1'), '--no-prune', '--protected-namespaces', box.namespace));
    assert.deepEqual(await ours(box), ['a1', 'a2', 'b1']);
    exits(0, await box.deploy([of('a', 'a1'), of('b', 'b2')], '--selector', 'team=a', '--selector-as-filter'));
    assert.deepEqual(await ours(box), ['a1', 'b1']);
  });

  it('knows an object under another version of its kind', async () => {
    const box = await sandbox();
    await box.apply(autoscaler('web'));
    const older = { ...autoscaler('web'), apiVersion: 'autoscaling/v1' };
    const run = exits(0, await box.deploy([older, deployment('web', { spec: { replicas: 0 } })], '--no-verify-result'));
    assert.equal(run.resource('HorizontalPodAutoscaler/web').action, 'configured');
    assert.deepEqual(phasesOf(run), ['validate', 'apply']);
    assert.match(run.stderr, /HorizontalPodAutoscaler\/web scales it/);
  });

  it('spares what was marked, or made anew, while the deploy ran', async () => {
    const box = await sandbox();
    exits(0, await box.deploy([configMap('marked'), configMap('remade'), configMap('unwanted')]));
    const meanwhile = async () => {
      await box.kubectl('annotate', 'configmap/marked', 'davit/prune=false');
      await box.kubectl('delete', 'configmap/remade');
      await box.apply(configMap('remade'));
    };
    const proxy = await faultProxy({
      decide: ({ write, method, path }) =>
        write && method === 'POST' && path.endsWith('/configmaps') ? { after: meanwhile } : undefined,
    });
    exits(0, await box.start('deploy', stays, [], { env: proxy.env }).done);
    assert.deepEqual(await ours(box), ['marked', 'remade', 'stays']);
  });

  it('prunes before the rollout under --prune-early', async () => {
    const box = await sandbox();
    await box.apply(configMap('old'));
    const run = exits(0, await box.deploy(deployment('web', { spec: { replicas: 0 } }), '--prune-early'));
    assert.deepEqual(phasesOf(run), ['validate', 'apply', 'prune', 'rollout']);
  });
});
