import assert from 'node:assert/strict';
import fc from 'fast-check';
import { canonicalJson } from '../../../src/apply/merge/canonical-json.js';
import {
  fitsInLastApplied,
  hasCorruptLastApplied,
  LAST_APPLIED,
  lastAppliedOf,
  readLastApplied,
} from '../../../src/apply/merge/last-applied.js';
import { configMap } from '../../support/objects.js';

const annotated = (annotations) => configMap('a', {}, { annotations });

describe('the last-applied record', () => {
  it('is sorted, escaped, exact, and never holds itself', () => {
    const object = { ...annotated({ [LAST_APPLIED]: 'old' }), data: { 9: '<&>', 10: 2n ** 63n - 1n, gone: undefined } };
    assert.equal(
      lastAppliedOf(object),
      '{"apiVersion":"v1","data":{"10":9223372036854775807,"9":"\\u003c\\u0026\\u003e"},' +
        '"kind":"ConfigMap","metadata":{"annotations":{},"name":"a"}}\n',
    );
  });

  it('reads back as what was written', () => {
    const roundTrips = (value) => assert.deepEqual(JSON.parse(canonicalJson(value)), JSON.parse(JSON.stringify(value)));
    fc.assert(fc.property(fc.jsonValue({ stringUnit: 'binary' }), roundTrips), { seed: 1, numRuns: 300 });
  });

  it('is corrupt unless it is a mapping, and absent when blank', () => {
    for (const [text, corrupt] of [
      ['{', true],
      ['[]', true],
      ['null', true],
      ['', false],
    ]) {
      const live = annotated({ [LAST_APPLIED]: text });
      assert.deepEqual([readLastApplied(live), hasCorruptLastApplied(live)], [undefined, corrupt]);
    }
  });

  it('has to fit, in bytes, beside every other annotation but an earlier record', () => {
    const of = (text) => configMap('a', { text });
    const large = 'x'.repeat(200_000);
    assert(fitsInLastApplied(of(large), annotated({ [LAST_APPLIED]: large, 'qbec.io/last-applied': large })));
    assert(!fitsInLastApplied(of(large), annotated({ theirs: large })));
    assert(!fitsInLastApplied(annotated({ own: large })));
    assert(!fitsInLastApplied(of('é'.repeat(140_000))));
    assert(!fitsInLastApplied(of('<'.repeat(50_000))));
  });
});
