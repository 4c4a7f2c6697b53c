import assert from 'node:assert/strict';
import fc from 'fast-check';
import { TYPES } from '../../src/model/resource-type.js';
import { roomNeeded } from '../../src/plan/quota.js';
import { goodReleases } from '../../src/releases/choose.js';
import { storedParts } from '../../src/releases/history.js';
import { expiredRevisions, MAX_PARTS, mostExpendable, roomIn, surplusParts } from '../../src/releases/retention.js';
import { headersOf, historyOf, historyWith } from './support.js';

const bodiesOf = (parts) => [...new Set(parts.map(({ metadata }) => metadata.name.split('-').at(-2)))];

describe('what a history keeps', () => {
  for (const [script, count, expired] of [
    ['a b c', 3, []],
    ['a b c', 1, [2, 1]],
    ['a b c! d! e!', 2, [3, 1]],
    ['a b c b!<2', 1, [3, 1]],
    ['a b! c!>2', 1, []],
  ]) {
    it(`drops [${expired}] of "${script}" to keep ${count}`, () =>
      assert.deepEqual(expiredRevisions(historyOf(script), count), expired));
  }

  it('counts damaged headers, so that they expire too', () => {
    assert.deepEqual(expiredRevisions(historyWith(headersOf('a b c').slice(1), { 'release-1': '' }), 2), [1]);
  });

  it('deletes the parts of no release, and an incomplete body, but not one that is still being written', () => {
    const all = historyOf('a b c! d?', 2);
    const parts = all.parts.filter(({ metadata }) => !/-[cd]-2$/.test(metadata.name));
    assert.deepEqual(bodiesOf(surplusParts({ ...all, parts, headers: all.headers.slice(1) })), ['a', 'c']);
  });

  it('stays within any budget, and always keeps the last good body', () => {
    const word = fc.tuple(fc.constantFrom(...'abcdef'), fc.constantFrom('', '!')).map((parts) => parts.join(''));
    fc.assert(
      fc.property(fc.array(word), fc.integer({ min: 1, max: 4 }), fc.nat(12), (words, size, budget) => {
        const history = historyOf(words.join(' '), size);
        const surplus = surplusParts(history, budget);
        const after = { ...history, parts: history.parts.filter((part) => !surplus.includes(part)) };
        const [good] = goodReleases(history);
        assert.ok(after.parts.length <= Math.max(budget, good ? size : 0));
        assert.ok(!good || storedParts(after, good));
        assert.equal(after.parts.length % size, 0);
        if (history.parts.length <= budget) assert.deepEqual(surplus, []);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a quota on Secrets', () => {
  const quota = (name, hard, used) => ({ spec: { hard: { [name]: hard } }, status: { used: { [name]: used } } });
  for (const [why, quotas, held, needed, expected] of [
    ['is no limit if there is none', [quota('pods', '1', '1')], 3, 0, { spare: Infinity, budget: MAX_PARTS }],
    ['keeps five free', [quota('secrets', '50', '10')], 4, 0, { spare: 40, budget: 39 }],
    ['keeps half of a little free', [quota('count/secrets', '6', '3')], 1, 0, { spare: 3, budget: 2 }],
    ['keeps the last one free', [quota('secrets', '2', '1')], 0, 0, { spare: 1, budget: 0 }],
    ['counts what the deploy creates', [quota('secrets', '5', '1')], 0, 4, { spare: 0, budget: -1 }],
    ['goes by the tightest', [quota('secrets', '99', '0'), quota('secrets', '4', '0')], 0, 0, { spare: 4, budget: 2 }],
  ]) {
    it(why, () => assert.deepEqual(roomIn(quotas, held, needed), expected));
  }

  it('takes what is of no use first, then failed releases, and the last good one last', () => {
    const all = historyOf('a b! c d! e');
    const history = { ...all, headers: all.headers.slice(0, 4) };
    assert.deepEqual(bodiesOf(mostExpendable([history], 'Secret', 'namespace')), ['e', 'b', 'd', 'a', 'c']);
  });

  it("reads from the server's refusal how much room a write needs", () => {
    const refusal = (name, used, limit) =>
      `exceeded quota: q, requested: ${name}=1, used: ${name}=${used}, limited: ${name}=${limit}`;
    assert.deepEqual(
      [
        roomNeeded(TYPES.secret, refusal('secrets', 5, 5)),
        roomNeeded(TYPES.secret, refusal('count/secrets', 8, 5)),
        roomNeeded(TYPES.configMap, refusal('configmaps', '1k', '1k')),
        roomNeeded(TYPES.pod, refusal('pods', 5, 5)),
        roomNeeded(TYPES.secret, 'secrets is forbidden'),
      ],
      [1, 4, 1, 0, 0],
    );
  });
});
