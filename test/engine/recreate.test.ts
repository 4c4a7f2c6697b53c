import assert from 'node:assert/strict';
import { ApiError, LostAnswerError } from '../../src/kube/errors.js';
import { configMap, deployment, migration, simulate } from '../sim/harness.js';
import { ends, resultFor, warningsOf } from './support.js';

describe('--recreate', () => {
  for (const serverSide of [false, true]) {
    it(`survives a lost answer, and leaves nothing for the next deploy, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        const uid = () => sim.cluster.get('ConfigMap', 'settings').metadata.uid;
        ends('success', await sim.deploy([configMap()], { serverSide }));
        const old = uid();
        let lost = 0;
        async function intercept({ verb, kind, dryRun }, perform) {
          const answer = await perform();
          if (kind === 'ConfigMap' && ['create', 'patch'].includes(verb) && !dryRun && lost++ === 0)
            throw new LostAnswerError('no answer');
          return answer;
        }
        const run = ends(
          'success',
          await sim.deploy([configMap()], { serverSide, recreate: ['configmap/settings'], intercept }),
        );
        assert.deepEqual(
          [resultFor(run, 'ConfigMap/settings').action, lost > 0, uid() === old],
          ['replaced', true, false],
        );
        assert.equal(
          resultFor(await sim.deploy([configMap()], { serverSide }), 'ConfigMap/settings').action,
          'unchanged',
        );
      }));
  }

  for (const serverSide of [false, true]) {
    it(`keeps a replica count that the manifest leaves out, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        const set = [deployment('web', { replicas: null })];
        ends('success', await sim.deploy(set, { serverSide }));
        sim.cluster.scale('Deployment', 'web', 3, 'ops');
        const run = await sim.deploy(set, { serverSide, recreate: ['Deployment/web'], rollbackOnFailure: true });
        assert.match(warningsOf(ends('success', run))[0].message, /--rollback-on-failure cannot bring them back/);
        ends('success', await sim.deploy(set, { serverSide }));
        assert.equal(sim.cluster.get('Deployment', 'web').spec.replicas, 3);
      }));
  }

  for (const [what, refuses, reason, exists, expected] of [
    [
      'keeps the object if its create is denied',
      () => true,
      'no-dry-run has a bad key',
      true,
      /old object is still there/,
    ],
    ['says so if the object is gone', (dryRun) => !dryRun, 'it is taken', false, /old object was deleted.*none now/],
  ]) {
    it(`${what}, under --no-dry-run`, () =>
      simulate(async (sim) => {
        const set = [configMap('no-dry-run')];
        ends('success', await sim.deploy(set));
        const denial = new ApiError(
          400,
          'BadRequest',
          `admission webhook "dryrun.example.com" denied the request: ${reason}`,
        );
        const intercept = ({ verb, kind, dryRun }, perform) =>
          verb === 'create' && kind === 'ConfigMap' && refuses(dryRun) ? Promise.reject(denial) : perform();
        const run = await sim.deploy(set, { recreate: ['ConfigMap/no-dry-run'], serverValidation: false, intercept });
        assert.match(resultFor(ends('failure', run), 'ConfigMap/no-dry-run').message, expected);
        assert.equal(Boolean(sim.cluster.get('ConfigMap', 'no-dry-run')), exists);
      }));
  }

  it('runs a task again that is not due', () =>
    simulate(async (sim) => {
      const set = [migration('migrate', { kind: 'Job', onChange: true })];
      ends('success', await sim.deploy(set));
      assert.equal(resultFor(await sim.deploy(set, { recreate: ['Job/migrate'] }), 'Job/migrate').action, 'replaced');
    }));
});
