import assert from 'node:assert/strict';
import { TYPES } from '../../src/model/resource-type.js';
import { predictLocally } from '../../src/plan/predict.js';

const podWith = (container) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web' },
  spec: { containers: [{ name: 'web', ...container }] },
});

describe('a local prediction', () => {
  const cases = [
    [
      'a quantity in another form',
      { resources: { requests: { cpu: 0.5 } } },
      { resources: { requests: { cpu: '500m' } } },
      'live',
    ],
    [
      'another quantity',
      { resources: { requests: { cpu: 0.6 } } },
      { resources: { requests: { cpu: '500m' } } },
      'sent',
    ],
    ['a zero that the server omits', { tty: false }, {}, 'live'],
    ['a value that the server keeps', { tty: true }, {}, 'sent'],
  ];
  for (const method of ['client-side', 'server-side'])
    for (const [what, sent, live, expected] of cases)
      it(`of a ${method} apply takes the ${expected} field for ${what}`, () => {
        const write = { type: TYPES.pod, name: 'web', method, object: podWith(sent), live: podWith(live) };
        assert.deepEqual(predictLocally({ action: 'update', write }).spec, podWith({ sent, live }[expected]).spec);
      });
});
