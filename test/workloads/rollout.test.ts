import assert from 'node:assert/strict';
import { keepsOldPods } from '../../src/workloads/rollout.js';

describe('whether a template change leaves old pods running', () => {
  const partition = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });
  for (const [kind, spec, expected] of [
    ['Deployment', {}, false],
    ['Deployment', { paused: true }, true],
    ['StatefulSet', partition(0), false],
    ['StatefulSet', partition(1), true],
    ['StatefulSet', { updateStrategy: { type: 'OnDelete' } }, true],
    ['DaemonSet', {}, false],
    ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, true],
    ['ReplicaSet', {}, true],
  ]) {
    it(`is ${expected} for a ${kind} with ${JSON.stringify(spec)}`, () => {
      assert.equal(keepsOldPods({ apiVersion: 'apps/v1', kind, metadata: {}, spec }), expected);
    });
  }
});
