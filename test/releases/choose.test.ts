import assert from 'node:assert/strict';
import fc from 'fast-check';
import { currentOf, defaultTarget } from '../../src/releases/choose.js';
import { chooseSet, heldByNewerSets } from '../../src/releases/choose-set.js';
import { optionsFor, rollbackTarget, targetNotices } from '../../src/releases/rollback-target.js';
import { headersOf, historyOf, historyWith } from './support.js';

describe('the default target of a rollback', () => {
  for (const [script, expected, why] of [
    ['a b', 1, 'is the release before'],
    ['a', undefined, 'does not exist for a first release'],
    ['a! b', undefined, 'is never a failed release'],
    ['a b c! d!', 2, 'skips failed releases'],
    ['a b c?', 2, 'skips a release that was killed'],
    ['a b b b', 1, 'skips runs of the same version'],
    ['a b1 b2', 2, 'counts other Secrets as another version'],
    ['a b b!', 2, 'has the same objects after a deploy that failed on its migration alone'],
    ['a b c!>2', 2, 'is the restored release after --rollback-on-failure'],
    ['a b c b<2', 1, 'is further back the second time'],
    ['a b c d b<2', 1, 'is never a release that --to went past'],
    ['a b c b<2 a<1', undefined, 'runs out, and does not go in circles'],
    ['a b b c b<3', 1, 'skips every run of what was rolled back from'],
    ['a b c b~<2', 2, 'is the same again after an interrupted rollback'],
    ['a b c b!<2', 1, 'is further back after a failed rollback'],
    ['a b a<1 c', 3, 'is the earlier rollback, and not what that fled from'],
    ['a b a<1 b c', 4, 'is a version that was deployed again after it had been rolled back from'],
    ['a b c b<2 c<3', 4, 'is not barred by a rollback that went forward'],
    ['a b b<2 c', 3, 'is not barred by a rollback that only repaired drift'],
  ]) {
    it(`${why}: ${script}`, () => assert.equal(defaultTarget(historyOf(script))?.revision, expected));
  }

  it('is a release of the same application, where several are deployed with --no-prune', () => {
    const samples = [['Deployment/a'], ['Deployment/b'], ['Deployment/a', 'Deployment/c']];
    const headers = headersOf('a b c').map((header, i) => ({ ...header, sample: samples[i] }));
    assert.equal(defaultTarget(historyWith(headers)).revision, 1);
    assert.equal(defaultTarget(historyWith(headers.slice(0, 2))), undefined);
  });

  it('skips nothing for a release whose Secrets are unknown', () => {
    const history = historyOf('a b1 b2');
    assert.equal(defaultTarget({ ...history, parts: history.parts.slice(0, 2) }).revision, 2);
  });

  it('visits each version at most once when it is repeated, and ends', () => {
    const word = fc.tuple(fc.constantFrom(...'abcd'), fc.constantFrom('', '', '!', '?')).map((parts) => parts.join(''));
    fc.assert(
      fc.property(fc.array(word, { minLength: 1, maxLength: 10 }), (words) => {
        const visited = [];
        for (let target = defaultTarget(historyOf(words.join(' '))); target; ) {
          assert.equal(target.status, 'success');
          assert.ok(!visited.includes(target.digests.lasting), `${words.join(' ')} returns to ${target.revision}`);
          visited.push(target.digests.lasting);
          words = [...words, `${target.digests.lasting}<${target.revision}`];
          target = defaultTarget(historyOf(words.join(' ')));
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('the current release', () => {
  it('is the newest, unless that was undone', () => {
    assert.deepEqual(
      ['', 'a b!', 'a b!>1'].map((script) => currentOf(historyOf(script))?.revision),
      [undefined, 2, 1],
    );
  });

  it('is unknown if the newest header is damaged, and a rollback then asks for --to', () => {
    const history = historyWith(headersOf('a b'), { 'release-3': '{' });
    assert.equal(currentOf(history), undefined);
    assert.throws(() => rollbackTarget(history), /release 3 is damaged.*--to with one of these: 2 \(success\), 1/);
    assert.equal(rollbackTarget(history, 2).revision, 2);
  });
});

describe('a rollback to a given release', () => {
  it('tells one that is gone from one that never was', () => {
    const history = historyWith(headersOf('a b c').slice(1));
    assert.throws(() => rollbackTarget(history, 1), /Release 1 is no longer kept/);
    assert.throws(() => rollbackTarget(history, 4), /Release 4 does not exist/);
  });

  const withOptions = (...all) =>
    historyWith(headersOf('a b').map((header, i) => ({ ...header, options: all[i] ?? {}, tasks: [`Job/m${i + 1}`] })));
  const optionsOf = (history, given = {}) => JSON.parse(JSON.stringify(optionsFor(history, history.headers[0], given)));

  for (const [why, stored, given, expected] of [
    ['reuses its options', { serverSide: true, stableForMs: 5 }, {}, { serverSide: true, stableForMs: 5 }],
    ['never reuses consent', { pruneData: true, adopt: true, allowMassPrune: true, recreate: ['Job/a'] }, {}, {}],
    ['ignores invalid and unknown options', { prune: 'no', settleMs: -1, history: 1e6, future: 1 }, {}, {}],
    ['cannot be moved to another set', { inventory: 'other', selector: 'a=b' }, {}, {}],
    ["keeps an inventory's selector", { selector: 'a=b' }, { inventory: 'shop' }, { selector: 'a=b' }],
    ['lets a given limit replace both stored ones', { globalTimeoutMs: 9000 }, { timeoutMs: 60_000 }, {}],
    ['drops what needs the verdicts that are turned off', { stableForMs: 5 }, { verifyResult: false }, {}],
  ]) {
    it(why, () => assert.deepEqual(optionsOf(withOptions(stored), given), expected));
  }

  it('keeps as many releases as the newest one did', () =>
    assert.deepEqual(optionsOf(withOptions({ history: 1 }, { history: 50 })), { history: 50 }));

  it('prunes nothing after a release that did not, and names the tasks that ran since', () => {
    const history = withOptions({}, { prune: false });
    assert.deepEqual(optionsOf(history), { prune: false });
    const text = targetNotices(history, history.headers[0], {}).map(({ message }) => message);
    assert.match(text.join('\n'), /run since: Job\/m2 \(release 2\)\.\nRelease 2 was deployed with --no-prune/);
  });
});

describe('choosing a set', () => {
  const [shop, app, global] = [{ inventory: 'shop' }, { selector: 'app=a' }, { selector: 'app=a', global: true }];
  for (const [why, named, known, expected] of [
    ['takes the only one', undefined, [shop], shop],
    ['takes the whole namespace if none is recorded', undefined, [], {}],
    ['takes the named one even if another is the only one', app, [shop], app],
    ['finds a global set by its selector', app, [global, shop], global],
    ['prefers a namespaced set of the same selector', app, [global, app], app],
    ['takes the global one if asked to', global, [global, app], global],
  ]) {
    it(why, () => assert.deepEqual(chooseSet(named, known, 'shop'), expected));
  }

  it("leaves to a selector what it has deployed since the whole namespace's last release", () => {
    const at = (year, rest) => ({ ...historyWith([{ ...headersOf('a')[0], startedAt: `${year}-01-01` }]), ...rest });
    const isHeld = heldByNewerSets(at(2030), [at(2031, { set: app }), at(2029, { set: { selector: 'app=b' } })]);
    assert.deepEqual(
      ['a', 'b'].map((name) => isHeld({ metadata: { labels: { app: name } } })),
      [true, false],
    );
  });

  it('lists the choices if there are several, or if the only one is global or damaged', () => {
    const choices = /:\n {2}--inventory shop\n {2}--selector app=a\n {2}--whole-namespace$/;
    assert.throws(() => chooseSet(undefined, [{}, app, shop], 'shop'), choices);
    assert.throws(() => chooseSet(undefined, [global], 'shop'), /--selector app=a --global/);
    assert.throws(() => chooseSet(undefined, [undefined], 'shop'), /damaged/);
  });
});
