import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MERGE_SCHEMAS } from '../../../src/apply/merge/merge-keys.js';
import { mergePatch, strategicPatch } from '../../../src/apply/merge/patch.js';
import { threeWayMerge } from '../../../src/apply/merge/three-way.js';
import { withoutNulls } from '../../../src/apply/merge/values.js';
import { jsonEqual } from '../../../src/model/json.js';

const SCHEMA = {
  env: { keys: ['name'] },
  ports: { keys: ['port', 'protocol'] },
  finalizers: { keys: [] },
  strategy: { retainKeys: true },
  selector: { replace: true },
};
const env = (names) => ({ env: [...names].map((name) => ({ name })) });
const [tcp, udp] = [
  { port: 53, protocol: 'TCP', nodePort: 1 },
  { port: 53, protocol: 'UDP' },
];

describe('threeWayMerge', () => {
  for (const [behaviour, base, declared, live, expected] of [
    ['restores drift and keeps additions', { a: 1 }, { a: 1 }, { a: 2, b: 2 }, { a: 1, b: 2 }],
    ['removes what was dropped', { a: 1, m: { x: 1 } }, {}, { a: 1, m: { x: 1, y: 2 } }, {}],
    ['removes nothing without a base', undefined, {}, { a: 1 }, { a: 1 }],
    ['removes on null', {}, { a: null, m: { x: null } }, { a: 1 }, { m: {} }],
    ['follows a change of type', { a: { x: 1 } }, { a: 'flat' }, { a: { x: 1 } }, { a: 'flat' }],
    ['replaces a plain list', {}, { list: [1] }, { list: [1, 2] }, { list: [1] }],
    ['reorders around foreign items', env('AB'), env('BCA'), env('XAYBZ'), env('XYBCAZ')],
    [
      'merges a set',
      { finalizers: ['a'] },
      { finalizers: ['b'] },
      { finalizers: ['a', 'x'] },
      { finalizers: ['b', 'x'] },
    ],
    [
      'clears the rest of a union',
      {},
      { strategy: { type: 'R' } },
      { strategy: { type: 'U', u: 1 } },
      { strategy: { type: 'R' } },
    ],
    ['leaves a union that is declared empty', {}, { strategy: {} }, { strategy: { u: 1 } }, { strategy: { u: 1 } }],
    ['replaces a selector whole', {}, { selector: { a: 1 } }, { selector: { b: 1 } }, { selector: { a: 1 } }],
    ['adds UDP beside TCP', {}, { ports: [udp, { port: 53 }] }, { ports: [tcp] }, { ports: [udp, tcp] }],
    ['edits the protocol of a lone port', {}, { ports: [udp] }, { ports: [tcp] }, { ports: [{ ...udp, nodePort: 1 }] }],
    ['drops one of two equal names', env('AA'), env('A'), env('AA'), env('A')],
    [
      "keeps others' labels",
      { metadata: { labels: { a: '1' }, annotations: { a: '1' } } },
      {},
      { metadata: { labels: { a: '1', b: '2' }, annotations: { a: '1' } } },
      { metadata: { labels: { b: '2' } } },
    ],
    [
      'takes any key for data',
      { constructor: 1 },
      JSON.parse('{"__proto__":{"a":1}}'),
      { constructor: 1 },
      JSON.parse('{"__proto__":{"a":1}}'),
    ],
  ]) {
    it(behaviour, () => assert.deepEqual(threeWayMerge(base, declared, live, SCHEMA), expected));
  }

  const scalar = fc.constantFrom(0, 1, 'x', null);
  const mapping = fc.dictionary(
    fc.constantFrom('a', 'b', 'constructor'),
    fc.oneof(scalar, fc.dictionary(fc.constantFrom('a', 'b'), scalar)),
  );
  const items = fc.array(fc.record({ name: fc.constantFrom(...'ABCD'), value: scalar }, { requiredKeys: ['name'] }), {
    maxLength: 5,
  });
  const object = fc.record(
    { env: items, plain: items, strategy: mapping, selector: mapping, other: mapping },
    { requiredKeys: [] },
  );
  const holds = (predicate) =>
    fc.assert(fc.property(object, object, object.map(withoutNulls), predicate), { seed: 1, numRuns: 1000 });

  it('has nothing left to do the second time, and changes none of its inputs', () => {
    holds((base, declared, live) => {
      const inputs = JSON.stringify([base, declared, live]);
      const once = threeWayMerge(base, declared, live, SCHEMA);
      assert.deepEqual(strategicPatch(once, threeWayMerge(declared, declared, once, SCHEMA), declared, SCHEMA), {});
      assert.equal(JSON.stringify([base, declared, live]), inputs);
    });
  });

  it('gives exactly the new manifest when nobody else has touched the object', () => {
    holds((base, declared) =>
      jsonEqual(threeWayMerge(base, declared, withoutNulls(base), SCHEMA), withoutNulls(declared)),
    );
  });

  it('yields a JSON merge patch that leads to its result', () => {
    const apply = (target, patch) => {
      if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
      const result = new Map(typeof target === 'object' ? Object.entries(target) : []);
      for (const [key, value] of Object.entries(patch)) {
        if (value === null) result.delete(key);
        else result.set(key, apply(result.get(key), value));
      }
      return Object.fromEntries(result);
    };
    holds((base, declared, live) => {
      const target = threeWayMerge(base, declared, live, SCHEMA);
      return jsonEqual(apply(live, mergePatch(live, target)), target);
    });
  });
});

describe('strategicPatch', () => {
  it('names only the items that change, and orders only those that are declared', () => {
    const target = { env: [{ name: 'X' }, { name: 'C' }, { name: 'A', value: '1' }] };
    assert.deepEqual(strategicPatch(env('XAB'), target, env('CA'), SCHEMA), {
      env: [{ name: 'C' }, { name: 'A', value: '1' }, { name: 'B', $patch: 'delete' }],
      '$setElementOrder/env': [{ name: 'C' }, { name: 'A' }],
    });
  });

  it('edits a set of scalars', () => {
    const of = (...finalizers) => ({ metadata: { finalizers } });
    assert.deepEqual(strategicPatch(of('a', 'x'), of('b', 'x'), of('b'), MERGE_SCHEMAS['v1/Secret']).metadata, {
      finalizers: ['b'],
      '$deleteFromPrimitiveList/finalizers': ['a'],
      '$setElementOrder/finalizers': ['b'],
    });
  });

  it('gives up where a merge key repeats or is missing', () => {
    for (const target of [env('AA'), { env: [{ value: '1' }] }]) {
      assert.equal(strategicPatch(env('A'), target, target, SCHEMA), undefined);
    }
  });
});
