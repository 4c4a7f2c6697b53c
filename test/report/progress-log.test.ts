import assert from 'node:assert/strict';
import { createPaint } from '../../src/report/line.js';
import { logReporter } from '../../src/report/log.js';
import { deployment, simulate } from '../sim/harness.js';
import { phase, progress, start, verdict } from './runs.js';

/** A log in the simulator's time. Each of its lines begins with the second in which it was written. */
function timedLog(sim, level = 'info') {
  const lines = [];
  const began = sim.now();
  const write = (text) => {
    for (const [, line] of text.matchAll(/\t(.*)\n/g)) lines.push(`${Math.floor((sim.now() - began) / 1000)} ${line}`);
  };
  const { report } = logReporter({ sink: { write }, paint: createPaint(false), level, verbosePrefix: false });
  return { lines, report };
}

/** Reports each event at its second, and returns the lines about the rollout's objects. */
function logged(script, seconds, level = 'info') {
  return simulate(async (sim) => {
    const { lines, report } = timedLog(sim, level);
    [start(), phase('rollout')].forEach(report);
    for (const [at, event] of script) setTimeout(report, at * 1000, event);
    await sim.sleep(seconds * 1000);
    return lines.slice(2);
  });
}

const web = (message, state = 'waiting', rest = {}) => ({
  ...progress('rollout', 'Deployment/web', message, state),
  ...rest,
});
const stabilizing = (name) => ({ ...progress('rollout', name, '2/2 ready'), remainingMs: 40_000 });

describe('progress in a log', () => {
  it('is two or three lines for a Deployment of two pods', () =>
    simulate(async (sim) => {
      await sim.deploy([deployment('web', { replicas: 2 })]);
      const { lines, report } = timedLog(sim);
      const release = deployment('web', { image: 'shop:2', replicas: 2, readyAfterMs: 4000 });
      const { events } = await sim.deploy([release], { onEvent: report });
      assert(events.filter(({ type }) => type === 'progress').length > 5);
      assert.match(lines.join('\n'), /Rollout -+\n(\d+ Deployment\/web: .*\n){1,2}\d+ Deployment\/web ready/);
    }));

  const busy = Array.from({ length: 30 }, (_, i) => [i + 0.5, web(`${i}/30 ready`)]);

  it('has the first state at once, and then the latest every few seconds', async () => {
    const lines = await logged(busy, 31);
    assert.deepEqual(
      lines.map((line) => Number.parseInt(line, 10)),
      [0, 4, 16, 28],
    );
    assert.match(lines.at(-1), /2[78]\/30 ready/);
  });

  it('has every state when debugging', async () => assert.equal((await logged(busy, 31, 'debug')).length, 30));

  it('has new trouble at once, and the same trouble with the next update', async () => {
    const script = [
      [0, web('0/2 ready')],
      [1, web('1 pod cannot pull', 'trouble', { reason: 'ImagePull' })],
      [2, web('2 pods cannot pull', 'trouble', { reason: 'ImagePull' })],
      [6, web('exited', 'trouble', { reason: 'CrashLoop' })],
    ];
    assert.deepEqual(await logged(script, 10), [
      '0 Deployment/web: 0/2 ready',
      '1 Deployment/web: 1 pod cannot pull',
      '5 Deployment/web: 2 pods cannot pull',
      '6 Deployment/web: exited',
    ]);
  });

  it('paces troubles that take turns, but has a third at once', async () => {
    const reasons = ['Unschedulable', 'ImagePull'];
    const script = Array.from({ length: 1000 }, (_, i) => [
      i / 50,
      web(`pod ${i}`, 'trouble', { reason: reasons[i % 2] }),
    ]);
    const lines = await logged([...script, [9.01, web('exited', 'trouble', { reason: 'CrashLoop' })]], 28);
    assert.deepEqual(lines.slice(0, 2), ['0 Deployment/web: pod 0', '0 Deployment/web: pod 1']);
    assert(lines.includes('9 Deployment/web: exited'));
    assert.equal(lines.at(-1), '27 Deployment/web: pod 999');
    assert(lines.length < 10, lines.join('\n'));
  });

  it('has no state after the verdict', async () => {
    const script = [
      [0, web('0/2 ready')],
      [1, web('1/2 ready')],
      [2, verdict('rollout', 'Deployment/web')],
    ];
    assert.deepEqual(await logged(script, 10), ['0 Deployment/web: 0/2 ready', '2 Deployment/web ready: done']);
  });

  it('has one countdown for all workloads, which the heartbeat continues', async () => {
    const script = [
      [0, stabilizing('Deployment/web')],
      [0.1, stabilizing('Deployment/api')],
    ];
    assert.deepEqual(await logged(script, 39), [
      '0 Deployment/web, Deployment/api must stay ready for another 40s',
      '15 Still in rollout after 15s: Deployment/web, Deployment/api must stay ready for another 25s',
      '30 Still in rollout after 30s: Deployment/web, Deployment/api must stay ready for another 10s',
    ]);
  });
});
