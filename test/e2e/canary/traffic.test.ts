import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { container, podSpec } from '../../support/objects.js';
import { logOf, phasesOf } from '../../support/outcomes.js';
import { until } from '../../support/until.js';
import { warningsOf } from '../releases/support.js';
import { check, running, shop, stepsOf } from './support.js';

const SAMPLE = 400;

/** Once the node routes to every pod, it counts the answers of each version. Each request is a new connection. */
const MEASURE = `
  get() { timeout 60 wget -qO- "http://$1/"; }
  pods=$((300 / (100 - DAVIT_CANARY_SHARE)))
  : >/tmp/seen
  until [ "$(sort -u /tmp/seen | wc -l)" = "$pods" ]; do get "$WEB_SERVICE_HOST" >>/tmp/seen; done
  new=$(for i in $(seq ${SAMPLE}); do get "$WEB_SERVICE_HOST"; done | grep -c '^2 fancy')
  until timeout 5 wget -qO- web-canary >/dev/null 2>&1; do sleep 0.2; done
  direct=$(for i in $(seq 20); do get web-canary; done | cut -d' ' -f1,2 | sort -u)
  echo "$DAVIT_CANARY_STEP/$DAVIT_CANARY_STEPS $DAVIT_CANARY_SHARE $new $direct"`;

/** Prints the answer to each request, or FAILED. The pause leaves the CPU to the cluster. */
const REQUESTS = 'while :; do timeout 60 wget -qO- "http://$WEB_SERVICE_HOST/" 2>&1 || echo FAILED; usleep 50000; done';

describe('a good release with a canary', () => {
  it('gets the share of requests that is printed, and loses none from the first step to the last', async () => {
    const options = {
      replicas: 3,
      server: { lifecycle: { preStop: { sleep: { seconds: 5 } } } },
      pod: { terminationGracePeriodSeconds: 30 },
    };
    const box = await running(shop(1, options));
    const answers = async () => (await box.kubectl('logs', 'client').catch(() => '')).split('\n');
    const overrides = JSON.stringify({ spec: podSpec(container('client', REQUESTS)) });
    await box.kubectl('run', 'client', '--image=unused', `--overrides=${overrides}`);
    await until(async () => (await answers()).some((line) => line.startsWith('1 plain')));

    const release = [shop(2, { ...options, mode: 'fancy' }), check(MEASURE)];
    const run = exits(0, await box.deploy(release, '--canary=20%,50%', '--canary-for=1s'));
    assert.deepEqual(phasesOf(run), ['validate', 'canary', 'apply', 'rollout']);
    assert.deepEqual(warningsOf(run), []);
    assert.deepEqual(stepsOf(run, 'passed'), ['1: web 1/4 25%', '2: web 3/6 50%']);
    assert.match(run.stderr, /step 1 of 2, for 1s: 25% of Deployment\/web \(1 of 4 pods\)/);
    await box.assertRemoved();

    const measured = logOf(run).map((line) => /^(\S+) (\d+) (\d+) (.*)/.exec(line));
    assert.deepEqual(
      measured.map(([, step, share, , direct]) => [step, share, direct]),
      [
        ['1/2', '25', '2 fancy'],
        ['2/2', '50', '2 fancy'],
      ],
    );
    // Chance exceeds five standard deviations less than once in a million runs.
    for (const [line, , share, count] of measured) {
      const p = share / 100;
      assert(Math.abs(count - SAMPLE * p) <= 5 * Math.sqrt(SAMPLE * p * (1 - p)), line);
    }

    // The last requests at risk are those sent while the last pods stop. One that hangs holds up the next.
    await until(async () => (await box.list('pods', { labelSelector: 'app=web' })).length === 3);
    const { length } = await answers();
    await until(async () => (await answers()).length > length + 1);
    const all = await answers();
    const sent = all.slice(all.findIndex((line) => line.startsWith('1 plain')));
    assert.deepEqual([...new Set(sent.map((line) => line.replace(/ web-.*/, '')))], ['1 plain', '2 fancy']);
  });
});
