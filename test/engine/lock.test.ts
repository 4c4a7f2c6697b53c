import assert from 'node:assert/strict';
import { ApiError, LostAnswerError } from '../../src/kube/errors.js';
import { configMap, migration, simulate } from '../sim/harness.js';
import { ends, errorsOf, isRunning, warningsOf, writeLog } from './support.js';

const release = (version) => [configMap('settings', { version })];
const versionIn = (sim) => sim.cluster.get('ConfigMap', 'settings')?.data.version;
const slow = (version, runMs = 60_000) => [
  ...release(version),
  migration('migrate', { runMs }),
  configMap('late', { version }, { annotations: { 'davit/phase': 'apply' } }),
];

describe('a deploy whose input is slow', () => {
  it('stops as superseded if a newer deploy ends meanwhile', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      ends('success', await sim.deploy(release('newer')));
      assert.match(errorsOf(ends('failure', await older.done)), /^Superseded/);
      assert.equal(versionIn(sim), 'newer');
    }));

  it('stops as superseded if a newer deploy is killed right after its first write', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      const newer = sim.start('deploy', slow('newer'));
      await sim.until(() => versionIn(sim));
      newer.kill();
      assert.match(errorsOf(ends('failure', await older.done)), /^Superseded/);
      assert.equal(versionIn(sim), 'newer');
    }));

  it('goes on if the newer deploy was invalid', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      ends('failure', await sim.deploy([configMap('settings', {}, { annotations: { 'davit/phase': 'never' } })]));
      ends('success', await older.done);
      assert.equal(versionIn(sim), 'older');
    }));

  it('goes after a deploy that was already running', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', slow('older'));
      await sim.until(() => isRunning(sim, 'migrate'));
      ends('success', await sim.deploy(release('newer'), { inputMs: 5000 }));
      ends('success', await older.done);
      assert.equal(versionIn(sim), 'newer');
    }));

  for (const [status, objects] of [
    ['success', release('a')],
    ['failure', []],
  ]) {
    it(`leaves no Lease behind when it is alone and ends in ${status}`, () =>
      simulate(async (sim) => {
        ends(status, await sim.deploy(objects, { inputMs: 5000 }));
        assert.deepEqual(sim.cluster.list('Lease'), []);
      }));
  }
});

describe('the lock', () => {
  it('is taken over once the Lease of a killed deploy has expired, and not before', () =>
    simulate(async (sim) => {
      const killed = sim.start('deploy', slow('a', 1000));
      await sim.until(() => versionIn(sim));
      killed.kill();
      const killedAt = sim.now();
      ends('success', await sim.deploy(release('b')));
      assert.ok(sim.now() - killedAt >= 15_000);
    }));

  it('is kept through a migration that lasts far longer than the Lease', () =>
    simulate(async (sim) => {
      const first = sim.start('deploy', slow('a', 200_000));
      await sim.until(() => isRunning(sim, 'migrate'));
      assert.match(
        errorsOf(ends('timeout', await sim.deploy(release('b'), { lockTimeoutMs: 120_000 }))),
        /still holds the lock/,
      );
      ends('success', await first.done);
      assert.equal(versionIn(sim), 'a');
    }));

  it('stops the writes of a deploy that has lost it', () =>
    simulate(async (sim) => {
      const { writes, intercept } = writeLog();
      const run = sim.start('deploy', slow('a'), { intercept });
      await sim.until(() => isRunning(sim, 'migrate'));
      sim.cluster.update(
        'Lease',
        'davit-namespace',
        ({ spec }) => Object.assign(spec, { holderIdentity: 'another' }),
        'ops',
      );
      assert.match(errorsOf(ends('failure', await run.done)), /lost its lock.*another has taken it/);
      assert.deepEqual(writes, ['create ConfigMap/settings', 'create Pod/migrate']);
    }));
});

describe('a Lease that admission denies', () => {
  const POLICY = "ValidatingAdmissionPolicy 'owners' with binding 'all' denied request: no owner";
  const WEBHOOK = 'admission webhook "owners.example.com" denied the request: no owner';
  const denying = (verb, error) => (call, perform) =>
    call.kind === 'Lease' && call.verb === verb ? Promise.reject(error) : perform();
  const DENIALS = {
    'a policy with 422': new ApiError(422, 'Invalid', POLICY),
    'a policy with 403': new ApiError(403, 'Forbidden', POLICY),
    'a policy with 413': new ApiError(413, 'RequestEntityTooLarge', POLICY),
    'a webhook with 400': new ApiError(400, 'BadRequest', WEBHOOK),
    'a webhook with 404': new ApiError(404, 'NotFound', WEBHOOK),
    'a webhook with 409': new ApiError(409, 'Conflict', WEBHOOK),
    'a webhook with 500': new LostAnswerError(WEBHOOK),
  };

  for (const [by, error] of Object.entries(DENIALS)) {
    it(`is done without, or is explained if it is required: ${by}`, () =>
      simulate(async (sim) => {
        const intercept = denying('create', error);
        const refused = ends('failure', await sim.deploy(release('a'), { intercept, lock: 'required' }));
        assert.match(
          errorsOf(refused),
          /^The lock could not be taken: .*no owner\. Exempt the Lease "davit-namespace"/,
        );
        assert.equal(versionIn(sim), undefined);

        const [warning] = warningsOf(ends('success', await sim.deploy(release('a'), { intercept })));
        assert.match(warning.message, /no owner.*Going on without it/);
        assert.equal(versionIn(sim), 'a');
      }));

    it(`does not stop a long deploy if only its renewal is denied: ${by}`, () =>
      simulate(async (sim) => {
        const run = ends('success', await sim.deploy(slow('a'), { intercept: denying('patch', error) }));
        assert.match(warningsOf(run)[0].message, /no owner.*Going on without it/);
      }));
  }

  it('is released without being deleted if only that is denied', () =>
    simulate(async (sim) => {
      const intercept = denying('delete', DENIALS['a policy with 422']);
      assert.deepEqual(warningsOf(ends('success', await sim.deploy(release('a'), { intercept }))), []);
      assert.equal(sim.cluster.get('Lease', 'davit-namespace').spec.holderIdentity, undefined);
    }));

  it('is not mistaken for a server that fails', () =>
    simulate(async (sim) => {
      const intercept = denying('create', new LostAnswerError('etcdserver: request timed out'));
      ends('failure', await sim.deploy(release('a'), { intercept }));
      assert.equal(versionIn(sim), undefined);
    }));
});
