import assert from 'node:assert/strict';
import { isExpiry } from '../sim/canary.js';
import { isRecord } from '../sim/harness.js';
import { afterFirstRelease, app, check, migrate, remainsOf, stepsOf, withoutRandom } from './canary-support.js';
import { running, version } from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { concurrencyOf, ends, resultFor } from './support.js';

const CANARY = { canary: '1,2', canaryForMs: 2000 };
const FIRST = { objects: app(1, { replicas: 1 }) };
const MIGRATIONS_COPY = 'Secret/database-canary-*';
const UPGRADE = [...app(2, { replicas: 1 }), migrate(2), check()];

async function stopUpgrade(sim, point, signal, instead = false) {
  const run = await stopAt(sim, { point, signal, instead }, 'deploy', UPGRADE, CANARY);
  if (!stepsOf(run).includes('passed 2')) assert.equal(running(sim), version(1), `at request ${point}`);
  return run;
}

/**
 * A migration may have run with the copies or without them, so its pod spec is left out. So is an expiry, which no
 * deploy looks for once it owns nothing.
 */
async function endState(sim) {
  await sim.sleep(10_000);
  const describe = ({ kind, metadata: { name, labels, annotations }, data, spec }) =>
    JSON.stringify([kind, name, labels?.app, annotations, data, kind === 'Deployment' && spec]);
  return ['ConfigMap', 'Secret', 'Service', 'Deployment', 'Job', 'Pod']
    .flatMap(sim.cluster.list)
    .filter((it) => !isRecord(it) && !isExpiry(it))
    .map((it) => withoutRandom(describe(it)).replace(/(migrate|web)(-\w{5,})+/g, '$1'))
    .sort();
}

describe('a canary that is stopped at any of its requests', () => {
  it('is removed at once after SIGTERM, apart from what a running migration reads', () =>
    atEveryRequest((point) =>
      afterFirstRelease(async (sim) => {
        const run = await stopUpgrade(sim, point, 'interrupt');
        await sim.sleep(5000);
        const migration = resultFor(run, 'Job/migrate');
        const isNeeded = migration && migration.action !== 'not-attempted' && !migration.verdict;
        assert.deepEqual(remainsOf(sim).map(withoutRandom), isNeeded ? [MIGRATIONS_COPY] : [], `at request ${point}`);
        return run;
      }, FIRST),
    ));

  for (const [when, instead, options] of [
    ['after', false, CANARY],
    ['before', true, {}],
  ]) {
    it(`is removed by the cluster within two minutes of SIGKILL ${when} the request`, () =>
      atEveryRequest((point) =>
        afterFirstRelease(async (sim) => {
          const run = await stopUpgrade(sim, point, 'kill', instead);
          await sim.sleep(120_000);
          const remains = remainsOf(sim).map(withoutRandom);
          const mayStay = (name) => name === MIGRATIONS_COPY && stepsOf(run).length === 0;
          assert.deepEqual(
            remains.filter((name) => !mayStay(name)),
            [],
            `at request ${point}`,
          );
          return run;
        }, FIRST),
      ));

    it(`is completed by a deploy with ${JSON.stringify(options)} after SIGKILL ${when} the request`, async () => {
      const undisturbed = await afterFirstRelease(
        (sim) => sim.deploy(UPGRADE, CANARY).then(() => endState(sim)),
        FIRST,
      );
      await atEveryRequest((point) =>
        afterFirstRelease(async (sim) => {
          const migrations = concurrencyOf(sim, 'migrate');
          const run = await stopUpgrade(sim, point, 'kill', instead);
          if (!run.result) ends('success', await sim.deploy(UPGRADE, options));
          assert.deepEqual(await endState(sim), undisturbed, `at request ${point}`);
          assert.equal(migrations.most, 1, `at request ${point}`);
          return run;
        }, FIRST),
      );
    });
  }
});
