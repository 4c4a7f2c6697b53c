import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import FakeTimers from '@sinonjs/fake-timers';
import { pollOnChanges } from '../../src/kube/poll-on-changes.js';
import { TYPES } from '../../src/model/resource-type.js';

const PACE = { timeoutMs: 60_000, intervalMs: 1000 };
const LOCK = { type: TYPES.lease, namespace: 'shop', name: 'lock' };

describe('a poll that follows changes', () => {
  let clock;
  beforeEach(() => {
    clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  });
  afterEach(() => clock.uninstall());

  function setUp({ isForbidden = false } = {}) {
    const watches = [];
    const cluster = {
      async watch(_type, _namespace, handlers, options) {
        if (isForbidden) throw new Error('forbidden');
        watches.push({ ...handlers, ...options });
      },
    };
    const interrupt = new AbortController();
    setMaxListeners(0, interrupt.signal);
    function start({ isDone = false } = {}) {
      const run = { isDone, checkedAt: [] };
      const check = async () => {
        run.checkedAt.push(performance.now());
        return run.isDone || undefined;
      };
      return Object.assign(run, { result: pollOnChanges({ cluster, signal: interrupt.signal }, [LOCK], check, PACE) });
    }
    return { start, interrupt, open: () => watches.filter(({ signal }) => !signal.aborted), watches };
  }

  it('opens no watch if the first check passes', async () => {
    const { start, watches } = setUp();
    assert.equal(await start({ isDone: true }).result, true);
    assert.deepEqual(watches, []);
  });

  it('checks as soon as the object changes, and then closes its watch', async () => {
    const { start, open } = setUp();
    const run = start();
    await clock.tickAsync(1300);
    assert.equal(open()[0].fieldSelector, 'metadata.name=lock');
    run.isDone = true;
    open()[0].onChange();
    assert.equal(await run.result, true);
    assert.deepEqual(run.checkedAt, [0, 1000, 1300]);
    assert.deepEqual(open(), []);
  });

  it('keeps a pause between checks when changes never stop', async () => {
    const { start, open } = setUp();
    const run = start();
    for (let ms = 0; ms < 100; ms++) {
      await clock.tickAsync(1);
      open()[0].onChange();
    }
    assert.deepEqual(run.checkedAt, [0, 25, 50, 75, 100]);
  });

  it('goes by its interval if it may not watch', async () => {
    const run = setUp({ isForbidden: true }).start();
    await clock.tickAsync(1300);
    run.isDone = true;
    await clock.tickAsync(700);
    assert.equal(await run.result, true);
    assert.deepEqual(run.checkedAt, [0, 1000, 2000]);
  });

  it('shares a few watches among many polls, so that the last ones have theirs', async () => {
    const { start, open } = setUp();
    const runs = Array.from({ length: 40 }, start);
    await clock.tickAsync(500);
    assert.equal(open().length, 16);
    for (const run of runs.slice(0, -2)) run.isDone = true;
    await clock.tickAsync(2000);
    assert.equal(open().length, 2);
  });

  it('stops in the middle of a pause when it is interrupted', async () => {
    const { start, open, interrupt } = setUp();
    const run = start();
    await clock.tickAsync(500);
    interrupt.abort(new Error('interrupted'));
    await assert.rejects(run.result, /interrupted/);
    assert.deepEqual(open(), []);
  });
});
