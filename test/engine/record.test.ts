import assert from 'node:assert/strict';
import { ApiError, LostAnswerError } from '../../src/kube/errors.js';
import { configMap, deployment, headersIn, migration, secret, simulate } from '../sim/harness.js';
import { isWrite } from '../sim/story/faults.js';
import {
  assertNoOrphans,
  bodiesOf,
  broken,
  damageHeader,
  deployAll,
  forbidden,
  historyOf,
  onRecord,
  partsOfRelease,
  recorded,
  running,
  shop,
  version,
  warned,
} from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { ends, isRunning, writeLog } from './support.js';

describe("a deploy's record", () => {
  it('is opened before the first write, and closed after the last', () =>
    simulate(async (sim) => {
      const seen = [];
      sim.cluster.onChange(({ actor, object }) => {
        if (actor === 'deploy-1' && ['settings', 'web'].includes(object.metadata.name)) seen.push(...recorded(sim));
      });
      assert.equal(ends('success', await sim.deploy(shop(1))).result.revision, 1);
      assert.deepEqual([seen, recorded(sim)], [['1 running', '1 running'], ['1 success']]);
    }));

  it('is not written by a deploy that changes nothing', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      const { recordWrites, intercept } = writeLog();
      const { result } = ends('success', await sim.deploy(shop(1), { intercept }));
      assert.deepEqual([recordWrites, result.revision], [[], 1]);
    }));

  it('costs a deploy that changes nothing exactly two requests', () =>
    simulate(async (sim) => {
      const objects = [configMap('settings'), secret('database', { PASSWORD: 'first' })];
      await deployAll(sim, [objects]);
      const requestsWith = async (options) => {
        const requests = [];
        const intercept = (call, perform) => {
          requests.push(`${call.verb} ${call.kind}`);
          return perform();
        };
        await deployAll(sim, [objects], { ...options, intercept });
        return requests.sort();
      };
      const unrecorded = await requestsWith({ history: 0 });
      assert.deepEqual(await requestsWith({}), [...unrecorded, 'get ConfigMap', 'list Secret'].sort());
    }));

  it('is written for a retry that succeeds without a write, and not for one that fails again', () =>
    simulate(async (sim) => {
      const slow = shop(1, { readyAfterMs: 60_000 });
      for (const _ of ['first', 'again']) ends('timeout', await sim.deploy(slow, { timeoutMs: 10_000 }));
      assert.deepEqual(recorded(sim), ['1 timeout']);
      await deployAll(sim, [slow]);
      assert.deepEqual([recorded(sim), bodiesOf(sim).length], [['1 timeout', '2 success'], 1]);
    }));

  it('is not written with --history 0', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)], { history: 0 });
      assert.deepEqual([historyOf(sim), bodiesOf(sim)], [undefined, []]);
    }));

  it('has nothing in its header that depends on the values of a Secret', () =>
    simulate(async (sim) => {
      await deployAll(sim, [[secret('database', { PASSWORD: 'first' })], [secret('database', { PASSWORD: 'other' })]]);
      const [first, second] = headersIn(historyOf(sim));
      assert.deepEqual(first.digests, second.digests);
      assert.notEqual(first.body.id, second.body.id);
    }));

  it('pushes out the oldest releases and their Secrets, but never the last good one', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)], { history: 2 });
      for (const n of [3, 4, 5]) ends('failure', await sim.deploy(broken(n), { history: 2, failureGraceMs: 1000 }));
      assert.deepEqual([recorded(sim), bodiesOf(sim).length], [['2 success', '4 failure', '5 failure'], 3]);
      await deployAll(sim, [shop(6)], { history: 2 });
      assert.deepEqual([recorded(sim), bodiesOf(sim).length], [['5 failure', '6 success'], 2]);
    }));

  it('is closed as interrupted after SIGTERM, with the task that had started', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', [...shop(1), migration('migrate', { runMs: 60_000 })]);
      await sim.until(() => isRunning(sim, 'migrate'));
      run.interrupt();
      ends('interrupted', await run.done);
      assert.deepEqual([recorded(sim), headersIn(historyOf(sim))[0].tasks], [['1 interrupted'], ['Pod/migrate']]);
    }));

  it('is never left open by SIGTERM, at whichever request that comes', () =>
    atEveryRequest((point) =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1)]);
        const run = await stopAt(sim, { point, signal: 'interrupt' }, 'deploy', shop(2));
        await sim.sleep(1000);
        const hasRecord = running(sim) !== version(1) || recorded(sim).length > 1;
        assert.deepEqual(recorded(sim), ['1 success', ...(hasRecord ? [`2 ${run.result.status}`] : [])], `at ${point}`);
        return run;
      }),
    ));

  for (const options of [{ history: 1 }, { inventory: 'shop' }]) {
    it(`can be rolled back to after a kill at any request and a second deploy, with ${JSON.stringify(options)}`, () =>
      atEveryRequest((point) =>
        simulate(async (sim) => {
          await deployAll(sim, [shop(1)], options);
          const run = await stopAt(sim, { point }, 'deploy', shop(2), options);
          const { revision } = ends('success', await sim.deploy(shop(2), options)).result;
          assert.equal(recorded(sim).at(-1), `${revision} success`, `killed at request ${point}`);
          ends('failure', await sim.deploy(broken(3), { ...options, failureGraceMs: 1000 }));
          assertNoOrphans(sim, `killed at request ${point}`);
          assert.equal(ends('success', await sim.rollback()).result.rollbackTo, revision);
          assert.equal(running(sim), version(2), `killed at request ${point}`);
          return run;
        }),
      ));
  }

  it('gets a number of its own for each of two deploys that run at once with --lock off', async () => {
    for (let seed = 1; seed <= 20; seed++) {
      await simulate(
        async (sim) => {
          const options = { lock: 'off', prune: false };
          const runs = await Promise.all(['a', 'b'].map((name) => sim.deploy([configMap(name)], options)));
          assert.deepEqual(runs.map((run) => ends('success', run).result.revision).sort(), [1, 2], `seed ${seed}`);
          assert.deepEqual([recorded(sim), runs.flatMap(warned)], [['1 success', '2 success'], []], `seed ${seed}`);
          assert.equal(bodiesOf(sim).length, 2, `seed ${seed}`);
        },
        { seed },
      );
    }
  });
});

describe('a history that does not work', () => {
  const denied = () => Promise.reject(new ApiError(400, 'BadRequest', 'admission webhook "policy" denied the request'));
  const hang = () => new Promise(() => {});
  const when = (hits, fault) => (call, perform) => (hits(call) ? fault(call, perform) : perform());
  const forbid = (call) => Promise.reject(forbidden(call));
  const isSecret = ({ kind }) => kind === 'Secret';
  const FAULTS = {
    'is forbidden': [forbid, 1000, /not recorded in full.*History needs get, create and patch/],
    'may not use Secrets': [when(isSecret, forbid), 1000, /release 2 are not stored.*History needs/],
    'has its writes refused': [when(isWrite, denied), 1000, /not recorded in full.*denied the request/],
    'has its Secrets refused': [when((call) => isWrite(call) && isSecret(call), denied), 1000, /are not stored/],
    'never answers': [hang, 25_000, /not recorded in full.*did not answer in time/],
    'never answers a write': [when(isWrite, hang), 30_000, /not recorded in full.*did not answer in time/],
    'never answers for a Secret': [when((call) => isWrite(call) && isSecret(call), hang), 30_000, /not answer in time/],
    'loses every write': [when(isWrite, () => Promise.reject(new LostAnswerError('lost'))), 30_000, /not recorded/],
  };

  it('still names the revision of a release whose record cannot be closed after an interrupt', () =>
    simulate(async (sim) => {
      let isInterrupted = false;
      const intercept = (call, perform) => (isInterrupted && call.kind === 'ConfigMap' ? hang() : perform());
      const run = sim.start('deploy', [deployment('web', { readyAfterMs: 60_000, probe: true })], { intercept });
      await sim.until(() => sim.cluster.get('Deployment', 'web'));
      isInterrupted = true;
      run.interrupt();
      assert.equal(ends('interrupted', await run.done).result.revision, 1);
    }));

  for (const [what, [intercept, mostMs, warning]] of Object.entries(FAULTS)) {
    it(`costs the deploy one warning and under ${mostMs} ms if it ${what}`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [[configMap('settings', { MODE: 'a' })]]);
        const startedAt = sim.now();
        const run = ends('success', await sim.deploy([configMap('settings', { MODE: 'b' })], onRecord(intercept)));
        assert.ok(sim.now() - startedAt < mostMs, `${sim.now() - startedAt} ms`);
        assert.equal(warned(run).length, 1, warned(run).join('\n'));
        assert.match(warned(run)[0], warning);
        assert.equal(sim.cluster.get('ConfigMap', 'settings').data.MODE, 'b');
      }));
  }

  it('holds the first write back for no more than two seconds', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', [configMap()], onRecord(hang));
      await sim.until(() => sim.cluster.get('ConfigMap', 'settings'), 2500);
      ends('success', await run.done);
    }));

  it('does not keep a deploy from ending promptly after SIGTERM', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', shop(1, { readyAfterMs: -1 }), onRecord(when(isWrite, hang)));
      await sim.sleep(5000);
      run.interrupt();
      await sim.until(() => run.ended, 1800);
      ends('interrupted', await run.done);
    }));

  it('still has the true status of a deploy whose Secret gets no answer', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(shop(1), onRecord(when((call) => isWrite(call) && isSecret(call), hang))));
      assert.deepEqual(recorded(sim), ['1 success']);
    }));

  for (const nth of [1, 2, 3]) {
    it(`records a release once, with no warning, if the answer to write ${nth} is lost`, () =>
      simulate(async (sim) => {
        for (const n of [1, 2]) {
          let writes = 0;
          const lose = (_call, perform) => perform().then(() => Promise.reject(new LostAnswerError('lost')));
          const options = onRecord(when((call) => isWrite(call) && ++writes === nth, lose));
          assert.deepEqual(warned(ends('success', await sim.deploy(shop(n), options))), []);
        }
        assert.deepEqual([recorded(sim), bodiesOf(sim).length], [['1 success', '2 success'], 2]);
      }));
  }

  it('numbers the next release after a damaged header, and warns once', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      damageHeader(sim, 2);
      const run = ends('success', await sim.deploy(shop(3)));
      assert.equal(run.result.revision, 3);
      assert.match(warned(run).join('\n'), /^ConfigMap\/davit-history-namespace is damaged at release-2[^\n]*$/);
    }));

  it('stores the objects anew for a release whose earlier copy has lost a part', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      sim.cluster.delete('Secret', partsOfRelease(sim, 1)[0], 'alice');
      await deployAll(sim, [shop(1), shop(4)]);
      assert.equal(ends('success', await sim.rollback()).result.rollbackTo, 3);
      assert.equal(running(sim), version(1));
    }));
});
