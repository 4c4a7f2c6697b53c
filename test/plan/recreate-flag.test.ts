import assert from 'node:assert/strict';
import { refKey } from '../../src/model/object.js';
import { matchRecreated } from '../../src/plan/recreate-flag.js';
import { claim, configMap, deployment, service } from '../support/objects.js';
import { applied, declared, named, planOf } from '../support/planning.js';

describe('--recreate', () => {
  const { resources } = declared(
    ...[deployment('web'), service('web'), named('serving.knative.dev/v1', 'Service', 'web')],
    ...[configMap('a'), configMap('a', {}, { namespace: 'blog' })],
  );
  const matched = (value) => {
    const { keys, problems } = matchRecreated([value], resources);
    return problems[0]?.message ?? resources.findIndex(({ ref }) => keys.has(refKey(ref)));
  };

  for (const [value, index] of [
    ['Deployment/web', 0],
    ['deployments.apps/web', 0],
    ['service/web', 1],
    ['Service.serving.knative.dev/web', 2],
    ['blog/ConfigMap/a', 4],
  ]) {
    it(`finds ${value}`, () => assert.equal(matched(value), index));
  }

  for (const [value, message] of [
    ['web', /is not KIND\/NAME/],
    ['Secret/web', /is not in the manifests\. They have Deployment\/web/],
    ['ConfigMap/a', /matches several objects\. Use one of: shop\/ConfigMap\/a, blog\/ConfigMap\/a/],
  ]) {
    it(`refuses ${value}`, () => assert.match(matched(value), message));
  }

  const planWith = (value, manifests, live) =>
    planOf(
      manifests,
      live.map((object) => applied(object)),
      {},
      { recreate: [value] },
    );

  it('recreates only the object that it names, and creates one that is absent', () => {
    const set = [service('a'), service('b')];
    const actions = (live) => planWith('Service/a', set, live).changes.map(({ action }) => action);
    assert.deepEqual(
      [actions(set), actions([])],
      [
        ['recreate', 'keep'],
        ['create', 'create'],
      ],
    );
  });

  it('is subject to the guards', () =>
    assert.match(
      planWith('PersistentVolumeClaim/data', [claim('data')], [claim('data')]).problems[0].message,
      /--prune-data/,
    ));
});
