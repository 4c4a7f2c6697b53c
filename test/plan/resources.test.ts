import assert from 'node:assert/strict';
import { configMap, deployment, taskPod } from '../support/objects.js';
import { declared } from '../support/planning.js';

const web = (annotations) => deployment('web', { metadata: { annotations } });

describe('annotations', () => {
  const understood = [
    [{ 'krane.shopify.io/timeout-override': '1h' }, { timeoutMs: 3_600_000 }],
    [
      { 'krane.shopify.io/required-rollout': '90%', 'davit/required-rollout': '90%' },
      { requiredRollout: { percent: 90 } },
    ],
    [
      { 'davit/phase': 'postdeploy', 'davit/weight': '-3' },
      { phase: 'postdeploy', weight: -3 },
    ],
    [{ 'davit/run': 'on-change' }, { run: 'on-change' }],
    [{ 'krane.shopify.io/deploy-method-override': 'replace' }, { method: 'replace' }],
    [{ 'krane.shopify.io/from-a-fork': 'x', 'davit/prune': 'false' }, {}],
  ];
  for (const [annotations, directives] of understood) {
    it(`reads ${JSON.stringify(annotations)}`, () => {
      const { resources: members, problems } = declared(web(annotations));
      assert.deepEqual([members[0].directives, problems], [directives, []]);
    });
  }

  const refused = [
    [{ 'davit/timeout-override': '1m', 'krane.shopify.io/timeout-override': '2m' }, /is "1m", but .* is "2m"/],
    [{ 'davit/timeout-override': '25h' }, /from 1s to 24h/],
    [{ 'davit/timeout-override': '0s' }, /from 1s to 24h/],
    [{ 'davit/phase': 'pre-deploy' }, /one of: predeploy, canary, apply, postdeploy/],
    [{ 'davit/weight': '1.5' }, /whole number/],
    [{ 'davit/prune': 'no' }, /one of: true, false/],
    [{ 'davit/main-container': 'web' }, /only for a Job, or a Pod that runs once/],
    [{ 'davit/required-rollout': '101%' }, /percentage/],
    [{ 'davit/rollout-conditions': '{' }, /rollout-conditions has an invalid value/],
    [{ 'davit/constructor': 'x' }, /unknown annotation/],
  ];
  for (const [annotations, message] of refused) {
    it(`refuses ${JSON.stringify(annotations)}`, () => {
      const { problems } = declared(web(annotations));
      assert.equal(problems.length, 1);
      assert.match(problems[0].message, message);
    });
  }
});

describe('names', () => {
  it('draws a name for each generateName, and leaves the manifest without one', () => {
    const { resources: members, problems } = declared(
      taskPod('migrate-', 'true'),
      taskPod('migrate-', 'true'),
      taskPod(`${'x'.repeat(70)}-`, 'true'),
    );
    assert.deepEqual(problems, []);
    assert.match(members[0].ref.name, /^migrate-\w{5}$/);
    assert.equal(members[0].object.metadata.name, undefined);
    assert.equal(members[2].ref.name.length, 63);
  });

  it('takes an object with and without its namespace for one and the same', () => {
    const { problems } = declared(configMap('a'), configMap('a', {}, { namespace: 'shop' }));
    assert.match(problems[0].message, /also defined at set\.yaml:1, and differently/);
  });

  it('takes an object that is repeated exactly once, with a warning', () => {
    const { resources, problems, notices } = declared(configMap('a'), configMap('a', undefined, { namespace: 'shop' }));
    assert.deepEqual([resources.length, problems, notices[0].level], [1, [], 'warning']);
    assert.match(notices[0].message, /also defined at set\.yaml:1/);
  });

  it('warns if the set uses what is marked as local configuration', () => {
    const local = configMap('a', {}, { annotations: { 'config.kubernetes.io/local-config': 'true' } });
    const user = deployment('web', { pod: { volumes: [{ configMap: { name: 'a' } }] } });
    assert.deepEqual(
      [declared(local), declared(local, user)].map(({ notices }) => notices[0].level),
      ['info', 'warning'],
    );
  });

  it('leaves out local configuration of any kind, which is then not pruned either', () => {
    const local = (value) => ({ annotations: { 'config.kubernetes.io/local-config': value } });
    const { resources, filtered } = declared(configMap('a', {}, local('true')), configMap('b', {}, local('false')));
    assert.deepEqual([resources.map(({ ref }) => ref.name), filtered.map(({ name }) => name)], [['b'], ['a']]);
  });
});
