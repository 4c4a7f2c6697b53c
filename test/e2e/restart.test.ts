import assert from 'node:assert/strict';
import { davit, exits } from '../support/davit.js';
import { deployment, server } from '../support/objects.js';
import { actionsOf, positionOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const restart = (box, ...flags) => davit(['restart', box.namespace, box.context, '--output', 'json', ...flags]);
const podUids = async (box) =>
  (await box.list('pods')).filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid);

describe('davit restart', () => {
  it('replaces the pods of a named Deployment, which a later deploy finds unchanged', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(deployment('web')));
    const before = await podUids(box);
    assert.equal(exits(0, await restart(box, '--deployments', 'web')).resource('Deployment/web').verdict, 'ready');
    assert.notDeepEqual(await podUids(box), before);
    assert.equal(exits(0, await box.deploy(deployment('web'))).resource('Deployment/web').action, 'unchanged');
  });

  it('takes the annotated workloads, narrowed by the selector, and refuses targets that make no sense', async () => {
    const box = await sandbox();
    const idle = (name, tier, annotations, spec = {}) =>
      deployment(name, { metadata: { labels: { tier }, annotations }, spec: { replicas: 0, ...spec } });
    const marked = { 'shipit.shopify.io/restart': '' };
    await box.apply([
      idle('web', 'web', marked),
      idle('admin', 'web', {}),
      idle('jobs', 'jobs', marked),
      idle('paused', 'jobs', {}, { paused: true }),
      { ...idle('held', 'jobs', {}, { updateStrategy: { rollingUpdate: { partition: 1 } } }), kind: 'StatefulSet' },
    ]);
    assert.deepEqual(Object.keys(actionsOf(exits(0, await restart(box)))), ['Deployment/jobs', 'Deployment/web']);
    assert.deepEqual(Object.keys(actionsOf(exits(0, await restart(box, '--selector', 'tier=web')))), [
      'Deployment/web',
    ]);

    const refused = [
      [['--deployments', 'admin', 'absent'], /has no Deployment "absent"/],
      [['--deployments', 'admin', 'paused', '--statefulsets', 'held'], /it is paused[\s\S]*partition keeps every pod/],
      [['--deployments', 'admin', '--selector', 'tier=web'], /either names or --selector/],
      [['--selector', 'tier=none'], /No workload that matches/],
    ];
    for (const [flags, message] of refused) assert.match(exits(1, await restart(box, ...flags)).stderr, message);
    assert.equal((await box.get('deployment/admin')).metadata.generation, 1);
  });

  it("replaces an OnDelete StatefulSet's pods one at a time", async () => {
    const box = await sandbox();
    const spec = {
      replicas: 2,
      serviceName: 'db',
      podManagementPolicy: 'Parallel',
      updateStrategy: { type: 'OnDelete' },
    };
    await box.apply({ ...deployment('db', { spec }), kind: 'StatefulSet' });
    await box.kubectl('wait', 'statefulset/db', '--for=jsonpath={.status.readyReplicas}=2', '--timeout=120s');
    const before = await podUids(box);

    const run = exits(0, await restart(box, '--statefulsets', 'db'));
    assert(positionOf(run, 'verdict', 'Pod/db-1') < positionOf(run, 'progress', 'Pod/db-0'));
    const [first, second] = await box.list('pods');
    assert(
      second.status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime <=
        first.metadata.creationTimestamp,
    );
    assert.deepEqual(
      [first, second].filter(({ metadata }) => before.includes(metadata.uid)),
      [],
    );
  });

  it('starts with a pod that is not ready, so that the healthy one keeps serving', async () => {
    const box = await sandbox();
    const readinessProbe = {
      exec: { command: ['test', '!', '-e', '/tmp/stuck'] },
      periodSeconds: 1,
      failureThreshold: 1,
    };
    const spec = { replicas: 2, updateStrategy: { type: 'OnDelete' } };
    await box.apply({ ...deployment('db', { spec, containers: server({ readinessProbe }) }), kind: 'StatefulSet' });
    const ready = (count) => until(async () => (await box.get('statefulset/db')).status.readyReplicas === count);
    await ready(2);
    await box.kubectl('exec', 'db-0', '--', 'touch', '/tmp/stuck');
    await ready(1);

    const run = exits(0, await restart(box, '--statefulsets', 'db'));
    assert(positionOf(run, 'verdict', 'Pod/db-0') < positionOf(run, 'progress', 'Pod/db-1'));
  });
});
