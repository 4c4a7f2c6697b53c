import assert from 'node:assert/strict';
import { LostAnswerError } from '../../src/kube/errors.js';
import { hasCanaryName } from '../sim/canary.js';
import { deployment, service } from '../sim/harness.js';
import { isWrite } from '../sim/story/faults.js';
import {
  afterFirstRelease,
  app,
  assertNothingRemains,
  CANARY,
  changesFrom,
  check,
  failsInCanary,
  migrate,
  noticesOf,
  ONE_STEP,
  remainsOf,
  stepsOf,
  untilHeld,
} from './canary-support.js';
import { forbidden, running, version, warned } from './release-support.js';
import { concurrencyOf, ends, errorsOf } from './support.js';

const denying = (isDenied) => ({
  intercept: (call, perform) => (isDenied(call) ? Promise.reject(forbidden(call)) : perform()),
});

describe('a canary whose account has few rights', () => {
  for (const [what, role] of Object.entries({
    'use Jobs': denying(({ kind }) => kind === 'Job'),
    'patch Jobs': denying(({ kind, verb }) => kind === 'Job' && verb === 'patch'),
  })) {
    it(`warns and passes if it may not ${what}`, () =>
      afterFirstRelease(async (sim) => {
        const run = ends('success', await sim.deploy(app(2), { canary: '1', canaryForMs: 200_000, ...role }));
        assert.match(warned(run).join(), /The canary cannot be made to expire/);
        await assertNothingRemains(sim);
      }));

    for (const [command, objects, options] of [
      ['deploy', app(2), ONE_STEP],
      ['deploy', app(1), {}],
      ['rollback', [], { to: 1 }],
      ['delete', [], { yes: true }],
    ]) {
      it(`is swept after SIGKILL by ${command} ${JSON.stringify(options)} if it may not ${what}`, () =>
        afterFirstRelease(async (sim) => {
          const killed = sim.start('deploy', app(2), { ...CANARY, ...role });
          await untilHeld(sim, killed);
          killed.kill();
          await sim.sleep(300_000);
          assert.ok(remainsOf(sim).includes('Deployment/web-canary'));
          const run = ends('success', await sim.start(command, objects, { ...options, ...role }).done);
          assert.match(noticesOf(run), /Removing what the canary of an earlier deploy has left/);
          await assertNothingRemains(sim);
        }));
    }
  }

  it('starts its checks without a look at the endpoints, with a warning', () =>
    afterFirstRelease(async (sim) => {
      const role = denying(({ kind }) => kind === 'EndpointSlice');
      const run = ends('success', await sim.deploy([...app(2), check()], { ...ONE_STEP, ...role }));
      assert.match(warned(run).join(), /may not list endpointslices/);
    }));
});

describe('a canary whose writes go wrong', () => {
  const lost = () => Promise.reject(new LostAnswerError('The answer to a write was lost.'));

  /** Upgrades once for each create and patch of a temporary object, with the fault at that write. */
  async function atEveryWrite(fault, verify) {
    for (let point = 1, writes = 1; point <= writes; point++) {
      await afterFirstRelease(async (sim) => {
        writes = 0;
        const intercept = (call, perform) =>
          isWrite(call) && call.verb !== 'delete' && hasCanaryName(call) && ++writes === point
            ? fault(perform, call)
            : perform();
        const checks = concurrencyOf(sim, 'smoke');
        verify(await sim.deploy([...app(2), migrate(2), check()], { ...CANARY, intercept }), checks);
        await assertNothingRemains(sim, `at write ${point}`);
        writes = Math.max(writes, 10);
      });
    }
  }
  const passes = (run, checks) => assert.deepEqual([warned(ends('success', run)), checks.started], [[], 2]);

  it('passes if an answer is lost', () => atEveryWrite((perform) => perform().then(lost), passes));
  it('passes if a request is lost', () => atEveryWrite(lost, passes));
  it('leaves nothing if a write is refused', () =>
    atEveryWrite(
      (_, call) => Promise.reject(forbidden(call)),
      (run) => assert.ok(run.result.status === 'failure' || /If davit is killed|expiry/.test(warned(run).join())),
    ));
});

describe('a canary whose name is taken', () => {
  for (const theirs of [deployment('web-canary'), service('web-canary')]) {
    const { kind } = theirs;
    const isUntouched = (changes) => !changes.some((it) => it.endsWith(`${kind}/web-canary`));

    it(`is refused before any write, by a ${kind}`, () =>
      afterFirstRelease(async (sim) => {
        sim.cluster.create(theirs, 'alice');
        const changes = changesFrom(sim);
        assert.match(
          errorsOf(ends('failure', await sim.deploy([...app(2), migrate(2)], CANARY))),
          /needs the name "web-canary"/,
        );
        assert.deepEqual(changes, []);
      }));

    it(`fails, and leaves alone a ${kind} that came during the migration`, () =>
      afterFirstRelease(async (sim) => {
        const changes = changesFrom(sim);
        const run = sim.start('deploy', [...app(2), migrate(2)], CANARY);
        await sim.until(() => sim.cluster.get('Job', 'migrate'));
        sim.cluster.create(theirs, 'alice');
        ends('failure', await run.done);
        await sim.sleep(120_000);
        assert.ok(isUntouched(changes) && sim.cluster.get(kind, 'web-canary'), changes.join());
        assert.equal(running(sim), version(1));
      }));

    it(`leaves alone a ${kind} that has replaced its own`, () =>
      afterFirstRelease(async (sim) => {
        const run = sim.start('deploy', app(2), CANARY);
        await untilHeld(sim, run);
        sim.cluster.delete(kind, 'web-canary', 'alice');
        sim.cluster.create(theirs, 'alice');
        const changes = changesFrom(sim);
        await run.done;
        await sim.sleep(120_000);
        assert.ok(isUntouched(changes) && sim.cluster.get(kind, 'web-canary'), changes.join());
      }));
  }
});

describe('a canary and the lock', () => {
  it('makes a second deploy queue, which then has its own canary', () =>
    afterFirstRelease(async (sim) => {
      const first = sim.start('deploy', app(2), CANARY);
      await untilHeld(sim, first);
      const second = ends('success', await sim.deploy(app(3), ONE_STEP));
      ends('success', await first.done);
      assert.doesNotMatch(noticesOf(second), /Removing what/);
      assert.deepEqual([stepsOf(second), running(sim)], [['started 1', 'passed 1'], version(3)]);
      await assertNothingRemains(sim);
    }));

  it('is removed by a deploy whose lock is taken from it', () =>
    afterFirstRelease(async (sim) => {
      const run = sim.start('deploy', app(2), { ...CANARY, canaryForMs: 60_000 });
      await untilHeld(sim, run);
      const steal = ({ spec }) => void Object.assign(spec, { holderIdentity: 'alice' });
      sim.cluster.update('Lease', sim.cluster.list('Lease')[0].metadata.name, steal, 'alice');
      ends('failure', await run.done);
      assert.equal(running(sim), version(1));
      await assertNothingRemains(sim);
    }));

  it('is not removed by the deploy that lost the lock to its own', () =>
    afterFirstRelease(async (sim) => {
      let outage;
      const intercept = (_, perform) => (outage ? outage.then(perform) : perform());
      const first = sim.start('deploy', app(2), { ...CANARY, canaryForMs: 60_000, intercept });
      await untilHeld(sim, first);
      outage = sim.sleep(35_000);
      ends('success', await sim.deploy(app(3), { ...CANARY, canaryForMs: 30_000 }));
      ends('failure', await first.done);
      assert.equal(running(sim), version(3));
      await assertNothingRemains(sim);
    }));

  it('fails if an outage outlasts its expiry', () =>
    afterFirstRelease(async (sim) => {
      let outage;
      const intercept = (_, perform) => (outage ? outage.then(perform) : perform());
      const meanwhile = async (run) => {
        await untilHeld(sim, run);
        outage = sim.sleep(85_000);
      };
      await failsInCanary(sim, app(2), { canaryForMs: 120_000, intercept, meanwhile });
    }));
});
