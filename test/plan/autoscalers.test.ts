import assert from 'node:assert/strict';
import { annotated, autoscaler, deployment } from '../support/objects.js';
import { declared } from '../support/planning.js';

const late = annotated({ phase: 'postdeploy', weight: 2 });

describe('an autoscaler', () => {
  for (const [behaviour, own, target, expected] of [
    ['goes with a postdeploy target', {}, deployment('web', { metadata: late }), ['postdeploy', 2]],
    ['keeps a weight of its own', { weight: 3 }, deployment('web', { metadata: late }), ['postdeploy', 3]],
    ['keeps a phase of its own', { phase: 'apply' }, deployment('web', { metadata: late }), ['apply', undefined]],
    ['does not move for another workload', {}, deployment('other', { metadata: late }), [undefined, undefined]],
    ['does not move for a target that is in time', {}, deployment('web'), [undefined, undefined]],
  ]) {
    it(behaviour, () => {
      const [{ directives }] = declared(autoscaler('web', annotated(own)), target).resources;
      assert.deepEqual([directives.phase, directives.weight], expected);
    });
  }
});
