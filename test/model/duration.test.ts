import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatDuration, parseDuration } from '../../src/model/duration.js';

describe('durations', () => {
  const valid = {
    300: 300,
    '300s': 300,
    '10M': 600,
    '1h30m': 5400,
    '1.5h': 5400,
    '4.1m': 246,
    '1.9s': 1,
    PT5M: 300,
    P1D: 86400,
    p1w: 604800,
    P1DT1S: 86401,
    0: 0,
  };
  for (const [text, seconds] of Object.entries(valid)) {
    it(`reads ${text}`, () => assert.equal(parseDuration(text), seconds * 1000));
  }
  for (const text of ['', 'P', 'PT', 'P1DT', '1d', '500ms', '-5s', '5m1h', 'soon', 'P4W']) {
    it(`refuses "${text}"`, () => assert.equal(parseDuration(text), undefined));
  }

  it('reads back what it formats', () => {
    const roundTrip = (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000;
    fc.assert(fc.property(fc.nat(1_000_000), roundTrip), { seed: 1 });
  });
});
