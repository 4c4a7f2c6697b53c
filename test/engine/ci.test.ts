import assert from 'node:assert/strict';
import { commitOf } from '../../src/engine/ci.js';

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
