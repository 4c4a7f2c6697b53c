import assert from 'node:assert/strict';
import { equivalent } from '../../../src/apply/merge/equivalent.js';
import { sameQuantity } from '../../../src/apply/merge/quantity.js';

describe('sameQuantity', () => {
  it('compares by size, exactly', () => {
    const same = [
      [0.5, '500m'],
      ['.5Gi', '512Mi'],
      ['1e3', '1k'],
      ['1E', '1000P'],
      [1e-7, '100n'],
      ['0', '0Ki'],
    ];
    const different = [
      ['1G', '1Gi'],
      ['1m', '1M'],
      ['9007199254740993', '9007199254740992'],
      ['', '0'],
      ['m', '0'],
      [null, 0],
      ['1K', '1k'],
    ];
    assert.deepEqual(
      [...same, ...different].filter(([a, b]) => sameQuantity(a, b)),
      same,
    );
  });
});

describe('equivalent', () => {
  for (const [what, sent, stored, builtIn, custom] of [
    ['a quantity', { limits: { cpu: 0.5 } }, { limits: { cpu: '500m' } }, true, false],
    ['text that looks like a quantity', { data: { cpu: '0.5' } }, { data: { cpu: '500m' } }, false, false],
    ['a false that is never stored', { spec: { hostNetwork: false } }, { spec: {} }, true, false],
    ['a false that means something', { spec: { enableServiceLinks: false } }, { spec: {} }, false, false],
    ['a blank that means something', { spec: { storageClassName: '' } }, { spec: {} }, false, false],
    ['a blank label', { metadata: { labels: { value: '' } } }, { metadata: { labels: {} } }, false, false],
    ['no labels', { metadata: { labels: {} } }, { metadata: {} }, true, true],
    ['a selector of everything', { from: [{ namespaceSelector: {} }] }, { from: [{}] }, false, false],
    ['an empty list', { args: [] }, {}, true, false],
    ['a default', { ports: [{}] }, { ports: [{ protocol: 'TCP' }] }, true, false],
    ['another value than the default', { ports: [{}] }, { ports: [{ protocol: 'UDP' }] }, false, false],
    ['one more item', { ports: [{}] }, { ports: [{}, {}] }, false, false],
    ['another order', { args: ['a', 'b'] }, { args: ['b', 'a'] }, false, false],
  ]) {
    it(`${builtIn ? 'sees through' : 'notices'} ${what}`, () => {
      assert.deepEqual(
        [true, false].map((builtIn) => equivalent(sent, stored, { builtIn })),
        [builtIn, custom],
      );
    });
  }
});
