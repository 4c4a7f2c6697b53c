import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { ApiError } from '../../src/kube/errors.js';
import { TransportError } from '../../src/kube/http/exchange.js';
import { splitLines } from '../../src/kube/http/lines.js';
import { decideRetry } from '../../src/kube/http/retry.js';
import { parseRetryAfter, parseWarnings, responseError } from '../../src/kube/http/status.js';
import { createWriteLimit } from '../../src/kube/http/write-limit.js';
import { createLogCursor } from '../../src/kube/logs/cursor.js';
import { TIMING } from '../../src/kube/timing.js';

describe('retrying', () => {
  const fault = (kind) => new TransportError(kind, kind);
  const status = (code, message = `${code}`) => new ApiError(code, '', message);
  const write = { repeatable: false };
  const warming = 'storage is (re)initializing';
  const table = [
    [fault('unreachable'), write, { waitMs: 50 }],
    [fault('unsent'), write, { waitMs: 50 }],
    [fault('broken'), write, 'lost'],
    [fault('silent'), write, 'lost'],
    [fault('unreachable'), { attempts: 40, elapsedMs: 80_000 }, { waitMs: 2000 }],
    [fault('unreachable'), { elapsedMs: 91_000 }, 'fail'],
    [fault('unreachable'), { known: false, elapsedMs: 2100 }, 'fail'],
    [fault('silent'), { known: false, elapsedMs: 10_000 }, { waitMs: 50 }],
    [fault('untrusted'), { known: false }, 'fail'],
    [status(429), { ...write, retryAfterMs: 3000 }, { waitMs: 3050 }],
    [status(429), { retryAfterMs: 3_600_000 }, { waitMs: 30_050 }],
    [status(429), { elapsedMs: 91_000 }, 'fail'],
    [status(429, warming), { retryAfterMs: 1000 }, { waitMs: 50 }],
    [status(429, `${warming}: conversion webhook failed`), { attempts: 8 }, 'fail'],
    [status(503), write, 'lost'],
    [status(500, 'failed to create typed patch object: .datta: field not declared in schema'), {}, 'fail'],
    [status(500), { attempts: 7 }, { waitMs: 2000, askReady: true }],
    [status(500), { attempts: 8, ready: true }, 'fail'],
    [status(500), { attempts: 8, ready: false }, { waitMs: 2000, askReady: true }],
    [status(502), { attempts: 8, ready: false, known: false }, 'fail'],
    [status(401), { ...write, known: false }, { waitMs: 50 }],
    [status(401), { attempts: 2, known: false }, 'fail'],
    [status(403), {}, 'fail'],
    [status(403), { returning: true }, { waitMs: 50, askReady: true }],
    [status(403), { returning: true, ready: true }, 'fail'],
    ...[400, 404, 409, 410, 422].map((code) => [status(code), { returning: true }, 'fail']),
  ];
  for (const [error, circumstances, expected] of table) {
    it(`${error.message} with ${JSON.stringify(circumstances)} gives ${JSON.stringify(expected)}`, () => {
      const usual = { repeatable: true, attempts: 1, elapsedMs: 0, known: true, returning: false };
      assert.deepEqual(
        decideRetry({ error, ...usual, ...circumstances }, TIMING, () => 1),
        expected,
      );
    });
  }
});

describe('reading an answer', () => {
  it('reads Retry-After as seconds or as a date', () => {
    const headers = ['2', 'Thu, 01 Jan 1970 00:00:05 GMT', 'soon', undefined];
    assert.deepEqual(
      headers.map((header) => parseRetryAfter(header, 1000)),
      [2000, 4000, undefined, undefined],
    );
  });

  it('splits warnings that hold commas and quotes', () => {
    assert.deepEqual(parseWarnings('299 - "a, \\"b\\"", 110 cache "stale", 299 - "c"'), ['a, "b"', 'c']);
  });

  it("shows a gateway's text, but not its HTML", () => {
    assert.equal(
      responseError(503, 'no healthy\nupstream\n').message,
      'the server responded with 503 Service Unavailable: no healthy upstream',
    );
    assert.equal(responseError(502, '<html>oops</html>').message, 'the server responded with 502 Bad Gateway');
  });
});

describe('the limit on writes', () => {
  it('halves once for writes that are refused together, and recovers', async () => {
    const limit = createWriteLimit(8);
    const { signal } = new AbortController();
    setMaxListeners(0, signal);
    async function peak(writes, refused) {
      let [running, most] = [0, 0];
      const write = async (throttled) => {
        most = Math.max(most, ++running);
        await setImmediate();
        running--;
        if (refused) throttled();
        if (refused !== false) throw new Error('a failure, which regains nothing');
      };
      await Promise.allSettled(Array.from({ length: writes }, () => limit.run(signal, write)));
      return most;
    }
    assert.equal(await peak(8, true), 8);
    assert.equal(await peak(20, undefined), 4);
    await peak(50, true);
    assert.equal(await peak(20, undefined), 1);
    assert.equal(await peak(100, false), 8);
  });
});

describe('resuming a log', () => {
  const entry = fc.record({
    step: fc.constantFrom(0, 0, 1, -1, 400, 1000, 5000),
    text: fc.constantFrom('', 'a', 'żółć 🚀', '2020-01-01T00:00:00Z a'),
  });

  it('gives each line once, wherever the readings break off', () => {
    const property = fc.property(
      fc.array(entry, { maxLength: 40, size: 'max' }),
      fc.array(fc.nat(1500)),
      fc.integer({ min: 1, max: 99 }),
      (entries, cuts, size) => {
        let time = Date.UTC(2030, 0, 1);
        const log = entries.map(({ step, text }) => {
          time += step;
          return { time, line: `${new Date(time).toISOString()} ${text}\n` };
        });
        const cursor = createLogCursor();
        const given = [];
        for (const cut of [...cuts, undefined]) {
          const { sinceTime = '1970-01-01', accept } = cursor.resume();
          const served = log.filter(({ time }) => time >= Date.parse(sinceTime)).map(({ line }) => line);
          const bytes = Buffer.from(served.join('')).subarray(0, cut);
          const lines = splitLines();
          for (let at = 0; at < bytes.length; at += size)
            given.push(...lines.push(bytes.subarray(at, at + size)).map(accept));
        }
        assert.deepEqual(
          given.filter((text) => text !== undefined),
          entries.map(({ text }) => text),
        );
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('loses nothing when the file was rotated between readings', () => {
    const cursor = createLogCursor();
    const [old, fresh] = ['2030-01-01T02:00:05.1+02:00 old', '2030-01-01T02:00:05.2+02:00 new'];
    assert.equal(cursor.resume().accept(old), 'old');
    const { sinceTime, accept } = cursor.resume();
    assert.deepEqual([sinceTime, accept(fresh)], ['2030-01-01T00:00:03Z', 'new']);
  });
});
