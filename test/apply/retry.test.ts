import assert from 'node:assert/strict';
import { retryOnConflict } from '../../src/apply/retry.js';
import { ApiError, LostAnswerError } from '../../src/kube/errors.js';

const conflict = new ApiError(409, 'Conflict', 'changed');

function failing(...errors) {
  const calls = [];
  const attempt = async (again) => {
    calls.push(again);
    if (errors.length > 0) throw errors.shift();
    return 'done';
  };
  return { calls, attempt };
}

describe('rewriting', () => {
  it('tries again after a conflict or a lost answer, and says so', async () => {
    const { calls, attempt } = failing(conflict, new LostAnswerError('lost'));
    assert.deepEqual([await retryOnConflict(attempt), calls], ['done', [false, true, true]]);
  });

  it('passes any other refusal on', async () => {
    await assert.rejects(retryOnConflict(failing(new ApiError(422, 'Invalid', 'bad')).attempt), /bad/);
  });

  it('gives up in the end', async () => {
    await assert.rejects(retryOnConflict(failing(...Array(100).fill(conflict)).attempt), conflict);
  });

  it("stops pausing on the signal, with the signal's reason", async () => {
    const stop = new AbortController();
    const { calls, attempt } = failing(conflict);
    const running = retryOnConflict(attempt, stop.signal);
    stop.abort(new Error('interrupted'));
    await assert.rejects(running, /interrupted/);
    assert.equal(calls.length, 1);
  });
});
