import assert from 'node:assert/strict';
import fc from 'fast-check';
import { failed, hasPassed, ready, troubled, waiting } from '../../src/health/health.js';
import { healthOf } from '../../src/health/rules.js';
import { TYPES } from '../../src/model/resource-type.js';
import { INITIAL_STATE, step } from '../../src/wait/reducer/step.js';

const START = 100_000;
const LIMIT = 60_000;
const GRACE = 30_000;

/** An object whose `is` field tells the test rule what to return. */
const thing = (is, version = 1) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'thing', uid: 'thing', resourceVersion: `${version}` },
  is,
});

function rule(live, context) {
  if (!live) return failed({ reason: 'Deleted', message: 'gone' });
  if (live.is === 'good') return ready('good');
  if (live.is === 'bad') return failed({ reason: 'Bad', message: 'bad' });
  if (live.is === 'crashing') return troubled({ reason: 'CrashLoop', message: 'crashed' });
  if (live.is === 'settling') return context.hasLasted('up', 3000) ? ready('settled') : waiting('settling');
  if (live.is === 'selecting')
    return context.withLabels(TYPES.pod, {})?.length === 0 ? waiting('no pod') : ready('pods');
  return waiting('pending');
}

const listed = (ms) => ({ state: 'live', listedAt: START + ms });
const DENIED = { state: 'denied', listedAt: Number.NEGATIVE_INFINITY };

/** `send` takes the milliseconds since the start, an input, and changes to the view. It returns the effects, in words. */
function wait(object, { ageMs = 0, type = TYPES.configMap, task = false, ...rest } = {}) {
  const spec = {
    target: { type, object, observedAt: START - ageMs, directives: {}, written: true, task },
    settings: { settleMs: 3000, failureGraceMs: GRACE },
    startedAt: START,
    limit: { ms: LIMIT, hint: '' },
    rule,
    isVerdict: true,
    prefetch: [],
    ...rest,
  };
  const known = { pods: [] };
  const run = {
    state: INITIAL_STATE,
    effects: [],
    send(ms, input, changes = {}) {
      Object.assign(known, changes);
      const view = {
        now: START + ms,
        hasClusterTime: true,
        cached: known.cached,
        informer: (kind) => (kind === type ? known.own : known.podInformer),
        find: () => (known.podInformer === DENIED ? undefined : known.pods),
        isLoaded: () => true,
        containerCheck: () => 'unknown',
      };
      const event = typeof input === 'string' ? { type: input } : input;
      Object.assign(run, step(spec, Object.freeze(run.state), event, view));
      return run.effects.flatMap(describeEffect).join(', ');
    },
  };
  return run;
}

function describeEffect({ type, at, kinds, progress, result }) {
  if (type === 'observe') return [];
  if (type === 'wake') return `wake ${at - START}`;
  if (type === 'progress') return `say ${progress.message}`;
  if (type === 'finish') return result ? [result.outcome.state, result.outcome.reason].join(' ').trim() : 'stopped';
  return [type, ...(kinds ?? []).map(({ plural }) => plural)].join(' ');
}

const fetched = (object) => ({ type: 'fetched', object });
const [CONFIRMED, UNCONFIRMED] = [true, false].map((ok) => ({ type: 'confirmed', of: 'outcome', ok }));
const [LISTED, UNLISTED] = [true, false].map((ok) => ({ type: 'listed', ok }));
const showing = (is, version = 1) => ({ own: listed(0), cached: thing(is, version) });
const STALE = { ageMs: 1001 };

/** Each row is a behaviour, the target, its options, and steps of [time, input, view changes, expected effects]. */
function table(rows) {
  for (const [behaviour, object, options, ...steps] of rows) {
    it(behaviour, () => {
      const { send } = wait(typeof object === 'string' ? thing(object) : object, options);
      assert.deepEqual(
        steps.map(([ms, input, changes]) => send(ms, input, changes)),
        steps.map((step) => step[3]),
      );
    });
  }
}

describe('the wait reducer', () => {
  it('takes no confirmation of a certainty for that of an outcome', () => {
    const { send } = wait(thing('settling'));
    send(0, 'start', showing('settling'));
    assert.match(send(3000, 'changed'), /^confirm configmaps/);
    assert.equal(send(3010, { ...CONFIRMED, of: 'certainty' }), '');
    assert.equal(send(3020, CONFIRMED), 'ready');
  });

  describe('on freshness', () => {
    const rereads = [0, 'start', {}, 'reread, wake 60000'];
    table([
      ['passes a fresh target with no request', 'good', { ageMs: 1000 }, [0, 'start', {}, 'ready']],
      ['reads a stale target once', 'good', STALE, rereads, [20, fetched(thing('good')), {}, 'ready']],
      ['fails a stale target that is gone', 'good', STALE, rereads, [20, fetched('gone'), {}, 'failed Deleted']],
      [
        'watches a stale target that no longer passes',
        'good',
        STALE,
        rereads,
        [20, fetched(thing('bad', 2)), {}, 'wake 60000'],
        [40, 'changed', showing('bad', 2), 'failed Bad'],
      ],
      ['times out if the read never returns', 'good', STALE, rereads, [LIMIT, 'changed', {}, 'timed-out NoAnswer']],
      [
        "does not trust an earlier wait's cache of a stale target, and retries a failed list",
        'pending',
        STALE,
        [0, 'start', { own: listed(-1), cached: thing('good', 2) }, 'list configmaps, wake 60000'],
        [10, 'changed', {}, 'wake 60000'],
        [20, UNLISTED, {}, 'wake 1020'],
        [1020, 'changed', {}, 'list configmaps, wake 60000'],
        [1040, LISTED, { own: listed(1020), cached: thing('bad', 3) }, 'failed Bad'],
      ],
      [
        "does not trust an earlier wait's pods",
        'selecting',
        {},
        [0, 'start', { ...showing('selecting'), podInformer: listed(-5000), pods: [{}] }, 'list pods, wake 60000'],
        [20, LISTED, { podInformer: listed(0), pods: [] }, 'say no pod, wake 60000'],
      ],
      [
        'never judges a version older than the one written',
        thing('pending', 5),
        {},
        [0, 'start', showing('good', 4), 'say pending, wake 60000'],
      ],
      [
        'takes only a newer list for proof of a deletion',
        'pending',
        {},
        [0, 'start', { own: listed(-1) }, 'wake 1000'],
        [1000, 'changed', {}, 'list configmaps, wake 60000'],
        [1020, LISTED, { own: listed(1000) }, 'failed Deleted'],
      ],
    ]);
  });

  describe('on time', () => {
    const settling = [
      [0, 'start', showing('settling'), 'say settling, wake 3000'],
      [3000, 'changed', {}, 'confirm configmaps, wake 62000'],
    ];
    table([
      [
        'confirms a pass with a fresh list',
        'settling',
        {},
        ...settling,
        [3010, 'changed', {}, ''],
        [3020, CONFIRMED, {}, 'ready'],
      ],
      [
        'goes on if that list shows a change',
        'settling',
        {},
        ...settling,
        [3020, CONFIRMED, showing('pending', 2), 'say pending, wake 60000'],
      ],
      [
        'retries that list',
        'settling',
        {},
        ...settling,
        [3020, UNCONFIRMED, {}, 'wake 4020'],
        [4020, 'changed', {}, 'confirm configmaps, wake 62000'],
      ],
      [
        'does not pass if that list never returns',
        'settling',
        {},
        ...settling,
        [62_000, 'changed', {}, 'timed-out NoAnswer'],
      ],
      [
        'fails trouble after the grace, and reports it once',
        'crashing',
        {},
        [0, 'start', showing('crashing'), 'say crashed, wake 30000'],
        [10, 'changed', {}, 'wake 30000'],
        [GRACE, 'changed', {}, 'confirm configmaps, wake 62000'],
        [GRACE + 20, CONFIRMED, {}, 'failed CrashLoop'],
      ],
      [
        'passes at the deadline if only the watch was silent',
        'pending',
        {},
        [0, 'start', showing('pending'), 'say pending, wake 60000'],
        [LIMIT, 'changed', {}, 'confirm configmaps, wake 62000'],
        [LIMIT + 20, CONFIRMED, showing('good', 2), 'ready'],
      ],
    ]);
  });

  describe('without the right to list', () => {
    const polls = [0, 'start', { own: DENIED }, 'get, wake 60000'];
    table([
      [
        'polls the target',
        'pending',
        {},
        polls,
        [20, fetched(thing('pending')), {}, 'say pending, wake 1020'],
        [1020, 'changed', {}, 'get, wake 60000'],
        [1040, fetched(thing('good', 2)), {}, 'ready'],
      ],
      ['fails if it may not get it either', 'pending', {}, polls, [20, fetched('forbidden'), {}, 'failed Forbidden']],
    ]);
  });

  describe('on a Job that deletes itself', () => {
    const job = (...types) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'migrate', uid: 'job' },
      spec: { ttlSecondsAfterFinished: 0 },
      status: { conditions: types.map((type) => ({ type, status: 'True', reason: 'BackoffLimitExceeded' })) },
    });
    const options = { type: TYPES.job, rule: healthOf };
    const isGone = [0, 'start', { own: listed(0), podInformer: listed(0) }, 'read-last-version'];
    const lastSeen = (object) => ({ type: 'last-version', object });
    table([
      [
        'passes by its last version',
        job(),
        options,
        isGone,
        [10, 'stop', {}, ''],
        [20, lastSeen(job('Complete')), {}, 'ready'],
      ],
      [
        'fails by its last version, once its pods are listed',
        job(),
        options,
        isGone,
        [20, lastSeen(job('Failed')), {}, 'list-pods'],
        [40, 'pods-listed', {}, 'failed BackoffLimitExceeded'],
      ],
      [
        'fails if it was deleted unfinished',
        job(),
        options,
        isGone,
        [20, lastSeen(job()), {}, 'list-pods'],
        [40, 'pods-listed', {}, 'failed Deleted'],
      ],
      [
        'passes if it was already complete when it was read',
        job('Complete'),
        { ...options, ...STALE },
        [0, 'start', {}, 'reread, wake 60000'],
        [20, fetched('gone'), {}, 'ready'],
      ],
    ]);
  });

  describe('in any order of changes, slow answers and faults', () => {
    const states = fc.constantFrom('good', 'bad', 'pending', 'crashing', 'settling');
    const stories = fc.record({
      given: states,
      actual: states,
      ageMs: fc.constantFrom(0, 5000),
      own: fc.constantFrom(listed(-5000), DENIED),
      changes: fc.array(fc.record({ at: fc.nat(LIMIT), is: states, isDelivered: fc.boolean() }), { maxLength: 4 }),
      answers: fc.array(fc.record({ ms: fc.constantFrom(1, 50, 5000, 1e6), ok: fc.boolean() }), { maxLength: 6 }),
    });

    /** Plays the driver and the cluster. Returns the outcome, its time, and the versions seen since the start. */
    function play({ given, actual, ageMs, own, changes, answers }) {
      const run = wait(thing(given), { ageMs });
      let live = thing(actual, 2);
      let now = 0;
      let requests = 0;
      const observed = [];
      const observe = () => observed[observed.push(live) - 1];
      const agenda = new Map([
        [
          'start',
          { at: 0, act: () => run.send(0, 'start', { own, cached: own === DENIED ? undefined : thing(given) }) },
        ],
      ]);
      for (const [index, { at, is, isDelivered }] of changes.entries()) {
        const act = () => {
          live = thing(is, Number(live.metadata.resourceVersion) + 1);
          run.send(now, 'changed', isDelivered && own !== DENIED ? { cached: observe() } : {});
        };
        agenda.set(`change ${index}`, { at, act });
      }

      for (let steps = 0; steps < 1000; steps++) {
        assert(agenda.size > 0, 'nothing would ever wake the wait');
        const [key, { at, act }] = [...agenda].reduce((a, b) => (b[1].at < a[1].at ? b : a));
        agenda.delete(key);
        now = Math.max(now, at);
        act();
        for (const { type, of, at, kinds, result } of run.effects) {
          if (type === 'finish') return { ...result, now, observed };
          if (type === 'wake') agenda.set(type, { at: at - START, act: () => run.send(now, 'changed') });
          if (!['get', 'reread', 'list', 'confirm'].includes(type)) continue;
          assert(!agenda.has(type), `a second ${type} was sent while one was in flight`);
          const { ms, ok } = answers[requests++] ?? { ms: 20, ok: true };
          const sentAt = now;
          const act = () => {
            if (!kinds) return run.send(now, fetched(ok ? observe() : undefined));
            const relisted = ok && kinds.length > 0 ? { own: listed(sentAt), cached: observe() } : {};
            return run.send(now, { type: type === 'list' ? 'listed' : 'confirmed', of, ok }, relisted);
          };
          agenda.set(type, { at: now + ms, act });
        }
      }
      return assert.fail('the wait did not end');
    }

    const check = (property) => fc.assert(fc.property(stories, property), { seed: 1, numRuns: 1000 });

    it('ends by the deadline and its overtime', () => check((story) => play(story).now <= LIMIT + 2000));

    it('passes a stale target only by a version that it observed after the start', () => {
      let passes = 0;
      check((story) => {
        const { outcome, live, observed } = play({ ...story, ageMs: 5000 });
        if (!hasPassed(outcome)) return;
        passes++;
        assert(observed.includes(live) && ['good', 'settling'].includes(live.is));
      });
      assert(passes > 100);
    });
  });
});
