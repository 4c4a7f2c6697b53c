import assert from 'node:assert/strict';
import fc from 'fast-check';
import { unifiedDiff } from '../../src/plan/unified-diff.js';
import { davit, exits } from '../support/davit.js';
import { annotated, claim, configMap, deployment, secret, server, service, taskPod } from '../support/objects.js';
import { actionsOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox, toYaml } from '../support/sandbox.js';

const diff = (box, manifests, flags = [], env = {}) =>
  davit(['diff', box.namespace, box.context, '-f', '-', ...flags], { input: toYaml(manifests), env });
const idle = (name, options = {}) => deployment(name, { ...options, spec: { replicas: 0 } });

describe('davit diff', () => {
  it('shows the plan by phase, without noise or secret values, and writes nothing', async () => {
    const box = await sandbox();
    const old = [
      secret('db', { same: 'value-one', changed: 'value-two', dropped: 'value-three' }),
      idle('web'),
      configMap('old'),
      claim('data'),
    ];
    exits(0, await box.deploy(old, '--no-verify-result'));
    const proxy = await faultProxy();
    const next = [
      secret('db', { same: 'value-one', changed: 'value-four', added: 'value-five' }),
      idle('web', { release: 2 }),
      taskPod('migrate', 'true'),
    ];
    const { stdout } = exits(0, await diff(box, next, [], proxy.env));

    assert.deepEqual(
      stdout.split('\n').filter((line) => !/^ {2}\| /.test(line)),
      [
        'predeploy:',
        '~ change Secret/db',
        '+ run Pod/migrate',
        '',
        'apply:',
        '~ change Deployment/web',
        '',
        'prune:',
        '- prune ConfigMap/old',
        '= skip PersistentVolumeClaim/data: (Data) deleting a PersistentVolumeClaim can destroy its volume. Pass --prune-data to delete it',
        '',
        'Plan: 1 to run, 2 to change, 1 to prune, 1 to skip.',
        '',
      ],
    );
    const changed = (from, to) => stdout.slice(stdout.indexOf(from), stdout.indexOf(to)).match(/(?<=\| )[-+].*/g);
    assert.deepEqual(changed('Secret/db', 'Pod/migrate'), [
      '-  changed: (hidden, before)',
      '-  dropped: (hidden)',
      '+  added: (hidden)',
      '+  changed: (hidden, after)',
    ]);
    assert.deepEqual(changed('Deployment/web', 'prune:'), ['-        release: "1"', '+        release: "2"']);
    assert.deepEqual(
      proxy.requests.filter(({ write }) => write),
      [],
    );
  });

  it('exits 2 under --exit-code only if something would change, and 1 on bad input', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(configMap('a')));
    assert.equal(
      exits(0, await diff(box, configMap('a'), ['--exit-code'])).stdout,
      'No changes: 1 to leave unchanged.\n',
    );
    const coloured = exits(2, await diff(box, configMap('a', { key: 'other' }), ['--exit-code'], { FORCE_COLOR: '1' }));
    assert(coloured.stdout.includes('\x1b[32m  | +  key: other'));
    assert.equal(exits(1, await diff(box, { ...configMap('a'), datta: {} }, ['--exit-code'])).stdout, '');
  });

  it("shows kubectl's own merge under the kubectl engine, and says when only the record changes", async () => {
    const box = await sandbox();
    const paused = (replicas) => deployment('web', { spec: { replicas, paused: true } });
    await box.apply([paused(3), secret('db', { kept: 'value-one', dropped: 'value-two' })]);
    await box.apply(configMap('unrecorded'), '--server-side', '--field-manager=helm');
    const next = [paused(undefined), secret('db', { kept: 'value-one' }), configMap('unrecorded')];

    const { stdout } = exits(0, await diff(box, next, ['--engine=kubectl']));
    assert.match(stdout, /- {2}replicas: 3\n.*\+ {2}replicas: 1/);
    assert.doesNotMatch(stdout, /dropped/);
    assert.match(stdout, /change ConfigMap\/unrecorded: only the metadata/);
  });

  const data = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2'));
  const member = (make) => fc.option(make, { freq: 4, nil: [] });
  const set = fc.tuple(
    fc.constant(configMap('anchor')),
    ...['one', 'two'].map((name) => member(data.map((content) => configMap(name, content)))),
    member(data.map((content) => configMap('marked', content, annotated({ prune: false })))),
    member(data.map((content) => configMap('whole', content, annotated({ 'deploy-method-override': 'replace' })))),
    member(data.map((content) => secret('db', content))),
    member(
      fc.constantFrom('0.5', '500m', '1').map((cpu) =>
        idle('web', {
          containers: server({ resources: { requests: { cpu } }, envFrom: [{ configMapRef: { name: 'one' } }] }),
        }),
      ),
    ),
    member(fc.constantFrom(80, 81).map((port) => service('web', { clusterIP: 'None', ports: [{ port }] }))),
  );
  const drift = fc.constantFrom(
    undefined,
    ['patch', 'configmap/anchor', '-p', '{"data":{"key":"drifted"}}'],
    ['delete', 'secret/db', '--ignore-not-found'],
  );

  for (const flags of [[], ['--inventory', 'shop', '--server-side', '--force-conflicts']]) {
    it(`predicts what deploy then does, over random edits and drift ${flags.join(' ')}`, async () => {
      const box = await sandbox();
      const live = async () =>
        new Map(
          (await box.list('configmaps,secrets,deployments,services')).map((item) => [
            `${item.kind}/${item.metadata.name}`,
            item,
          ]),
        );
      const seen = new Set();
      for (const [manifests, meddling] of fc.sample(fc.tuple(set, drift), {
        seed: Number(process.env.SEED ?? 7),
        numRuns: 7,
      })) {
        if (meddling && seen.size > 0) await box.kubectl(...meddling);
        const before = await live();
        const predicted = exits(0, await box.start('diff', manifests, flags).done);
        const deployed = exits(0, await box.deploy(manifests, ...flags));
        assert.deepEqual(actionsOf(deployed), actionsOf(predicted));

        const after = await live();
        for (const { resource, action, diff: hunks } of predicted.events.filter(({ type }) => type === 'change')) {
          const ref = `${resource.kind}/${resource.name}`;
          seen.add(action);
          if (action === 'pruned') assert(!after.has(ref));
          else
            assert.equal(
              hunks ?? '',
              unifiedDiff({ live: before.get(ref), object: after.get(ref) }, after.get(ref)),
              ref,
            );
        }
      }
      for (const action of ['unchanged', 'replaced', 'pruned', 'prune-skipped'])
        assert(seen.has(action), `no round had ${action}`);
    });
  }
});
