import assert from 'node:assert/strict';
import { parseInventory } from '../../src/plan/inventory.js';
import { annotated, configMap, deployment, taskPod } from '../support/objects.js';
import { applied, planOf, SCOPE, typeFor } from '../support/planning.js';

const UNREADABLE = { state: 'unreadable', forbidden: false, message: 'the server is away' };

const outline = ({ stages }) => stages.map(({ type, phase }) => (phase ? `${phase}:${type}` : type));
const release = [
  configMap('settings'),
  taskPod('migrate', ''),
  deployment('web'),
  taskPod('check', '', { metadata: annotated({ phase: 'postdeploy' }) }),
];
const live = [
  applied(configMap('settings')),
  applied(configMap('old')),
  applied(taskPod('migrate', ''), { status: { phase: 'Succeeded' } }),
];

describe('buildPlan', () => {
  it('gives each object one change, with its reason', () => {
    const { changes, prunes, endState } = planOf(release, live);
    assert.deepEqual(
      changes.map(({ action, reason }) => `${action} ${reason}`),
      ['keep Unchanged', 'recreate RunAgain', 'create Absent', 'create Absent'],
    );
    assert.deepEqual(
      prunes.map(({ object, skip }) => [object.metadata.name, skip]),
      [['old', undefined]],
    );
    assert.deepEqual(Object.keys(endState.pendingDeletion).sort(), ['ConfigMap/old', 'Pod/migrate']);
  });

  const predeploy = ['predeploy:apply', 'predeploy:wait', 'predeploy:apply', 'predeploy:wait'];
  const postdeploy = ['drain', 'confirm', 'apply', 'wait', 'confirm'].map((type) => `postdeploy:${type}`);
  it('prunes only after everything has been verified', () =>
    assert.deepEqual(outline(planOf(release, live)), [
      ...predeploy,
      'apply:apply',
      'rollout:wait',
      'rollout:confirm-tasks',
      ...postdeploy,
      'prune:prune',
      'prune:confirm',
    ]));

  it('prunes before the rollout with pruneEarly', () =>
    assert.deepEqual(outline(planOf(release, live, {}, { pruneEarly: true })), [
      ...predeploy,
      'apply:apply',
      'apply:confirm-tasks',
      'prune:prune',
      'rollout:wait',
      ...postdeploy,
    ]));

  it('records objects in the inventory before it writes any', () => {
    const inventory = parseInventory('shop', 'set', undefined);
    const [first] = planOf(release, [], { inventory }, { scope: { ...SCOPE, inventory: 'set' } }).stages;
    assert.deepEqual([first.type, first.add.length], ['record', release.length]);
  });

  it('is plain JSON', () => {
    const plan = planOf(release, live);
    // structuredClone throws on a function, and a Map or a Set would be lost in JSON.
    assert.deepEqual(structuredClone(plan), plan);
    JSON.stringify(plan, (_key, value) => {
      assert.ok(typeof value !== 'object' || value === null || [Object, Array].includes(value.constructor));
      return value;
    });
  });

  it('permits deleting an earlier run only once that has ended', () => {
    const permitFor = (status) => planOf([release[1]], [applied(release[1], { status })]).changes[0].write.permit;
    assert.equal(permitFor({ phase: 'Succeeded' }).uid, 'Pod/migrate');
    assert.equal(permitFor({ phase: 'Running', containerStatuses: [{ state: { running: {} } }] }), undefined);
  });

  it('does not take an unreadable object for an absent one', () => {
    const plan = planOf([release[0]], live.slice(0, 1), { live: { '/ConfigMap/shop/settings': UNREADABLE } });
    assert.deepEqual([plan.changes, plan.prunes], [[], []]);
    assert.match(plan.problems[0].message, /ConfigMap could not be read: the server is away/);
  });

  it('does not take unreadable earlier tasks for none', () => {
    const tasks = [{ type: typeFor(release[1]), namespace: 'shop', ...UNREADABLE }];
    assert.match(planOf(release, [], { tasks }).problems[0].message, /Pod could not be read/);
  });
});
