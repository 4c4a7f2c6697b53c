import assert from 'node:assert/strict';
import { commitOf, jobUrlOf } from '../../src/engine/ci.js';

describe("a result's commit", () => {
  for (const [command, currentSha, env, expected] of [
    ['deploy', 'v12', { GITHUB_SHA: '4f9c01a' }, 'v12'],
    ['deploy', undefined, { GITHUB_SHA: '4f9c01a' }, '4f9c01a'],
    ['global-deploy', undefined, { CI_COMMIT_SHA: '4f9c01a' }, '4f9c01a'],
    ['deploy', undefined, { BUILDKITE_COMMIT: 'HEAD' }, undefined],
    ['deploy', undefined, {}, undefined],
    ['restart', undefined, { GITHUB_SHA: '4f9c01a' }, undefined],
  ]) {
    it(`is ${expected} for ${command} with ${JSON.stringify({ currentSha, ...env })}`, () =>
      assert.equal(commitOf(command, { currentSha }, env), expected));
  }
});

describe("a CI job's URL", () => {
  it('has no login and no query, and is never made of missing parts', () => {
    const envs = [{ BUILD_URL: 'https://me:token@ci.example/job/1?token=a' }, { GITHUB_RUN_ID: '5' }];
    assert.deepEqual(envs.map(jobUrlOf), ['https://ci.example/job/1', undefined]);
  });
});
