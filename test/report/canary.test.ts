import assert from 'node:assert/strict';
import { canaryTally } from '../../src/report/canary.js';
import { RunProgress } from '../../src/report/run-progress.js';
import { phase, ref, report, resource, result, start, verdict } from './runs.js';

const share = (name, pods, runningPods, percent) => ({
  deployment: ref(`Deployment/${name}`),
  pods,
  runningPods,
  percent,
});
const STEP = { step: 1, steps: 2, size: '10%', durationMs: 120_000, shares: [share('web', 1, 8, 11)], checks: [] };
const step = (state, rest = {}) => ({ type: 'canary', state, ...STEP, ...rest });

describe('the canary in the output', () => {
  it('has its step, its shares and its checks beside the running phase', () => {
    const progress = new RunProgress();
    const checks = [ref('Job/a'), ref('Job/b')];
    const tallies = [
      phase('canary'),
      step('started', { checks }),
      verdict('canary', 'Job/a'),
      step('started', { step: 2, shares: [share('web', 8, 8, 50), share('worker', 2, 1, 67)] }),
      step('passed', { step: 2 }),
    ].map((event) => {
      progress.update(event);
      return canaryTally(progress);
    });
    assert.deepEqual(tallies, [
      '',
      'step 1 of 2 at 11%, 0/2 checks passed',
      'step 1 of 2 at 11%, 1/2 checks passed',
      'step 2 of 2 at 50% to 67%',
      '2 steps passed',
    ]);
  });

  for (const [status, canary, expected] of [
    ['success', { passed: true, removed: true }, ['Canary: 2 steps passed, up to 11% of Deployment/web (1 of 9 pods)']],
    [
      'timeout',
      { removed: true },
      ['Canary step 1 of 2 failed at 11% of Deployment/web (1 of 9 pods)', 'the canary is removed'],
    ],
    [
      'interrupted',
      {},
      ['Canary step 1 of 2 stopped at 11% of Deployment/web (1 of 9 pods)', 'the canary is not fully removed'],
    ],
    [
      'failure',
      { passed: true, removed: true },
      ['Canary step 1 of 2 passed at 11% of Deployment/web (1 of 9 pods)', 'the canary is removed'],
    ],
  ]) {
    it(`is in the summary of the status ${status}, which does not count its objects`, async () => {
      const resources = [resource('Deployment/web'), resource('Deployment/web-canary', { temporary: true })];
      const { lines } = await report([start(), { ...result(status, resources), canary: { ...STEP, ...canary } }]);
      const [counts, ...body] = lines.slice(2).filter(Boolean);
      assert.match(counts, /^1 applied \(1 created\)/);
      assert.deepEqual(
        body.map((line) => line.trim().replace(/ +/g, ' ')),
        expected,
      );
    });
  }
});
