import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatSelector, parseSelector } from '../../src/model/selector.js';

describe('selectors', () => {
  it('reads prefixed keys, empty values and spaces', () => {
    assert.deepEqual(parseSelector('app.kubernetes.io/name=shop, canary='), {
      'app.kubernetes.io/name': 'shop',
      canary: '',
    });
  });

  for (const text of ['', 'a', 'a!=b', 'a==b', 'a=b,', 'a in (b)', 'a=b,a=c', '=b']) {
    it(`refuses "${text}"`, () => assert.throws(() => parseSelector(text), { name: 'DavitError' }));
  }

  it('reads back what it formats', () => {
    const name = fc.stringMatching(/^[a-z]([a-z._-]{0,4}[a-z0-9])?$/);
    const labels = fc.dictionary(name, name, { minKeys: 1 });
    fc.assert(
      fc.property(labels, (given) => assert.deepEqual(parseSelector(formatSelector(given)), { ...given })),
      { seed: 1 },
    );
  });
});
