import assert from 'node:assert/strict';
import { annotated, autoscaler, deployment } from '../support/objects.js';
import { planOf } from '../support/planning.js';

const late = annotated({ phase: 'postdeploy', weight: 2 });

describe('an autoscaler', () => {
  for (const [behaviour, own, target, expected] of [
    ['goes with a postdeploy target', {}, deployment('web', { metadata: late }), ['postdeploy', 2]],
    ['keeps a weight of its own', { weight: 3 }, deployment('web', { metadata: late }), ['postdeploy', 3]],
    ['keeps a phase of its own', { phase: 'apply' }, deployment('web', { metadata: late }), ['apply', 0]],
    ['does not move for another workload', {}, deployment('other', { metadata: late }), ['apply', 0]],
    ['does not move for a target that is in time', {}, deployment('web'), ['apply', 0]],
  ]) {
    it(behaviour, () => {
      const [{ phase, rank }] = planOf([autoscaler('web', annotated(own)), target]).changes;
      assert.deepEqual([phase, rank[1]], expected);
    });
  }
});
