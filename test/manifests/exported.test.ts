import assert from 'node:assert/strict';
import { configMap, deployment, service } from '../support/objects.js';
import { toYaml } from '../support/sandbox.js';
import { readText, sound } from './support.js';

describe('the output of kubectl get', () => {
  it('is told from a file that a person or a generator wrote', async () => {
    const written = [
      { ...deployment('a', { metadata: { creationTimestamp: null } }), status: {} },
      configMap('b', {}, { resourceVersion: '7' }),
      service('c', { clusterIP: '10.0.0.10' }),
    ];
    assert.deepEqual(sound(await readText(toYaml(written))).objects, written);
  });
});
