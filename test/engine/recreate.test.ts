import assert from 'node:assert/strict';
import { LostAnswerError } from '../../src/kube/errors.js';
import { configMap, migration, simulate } from '../sim/harness.js';
import { ends, resultFor } from './support.js';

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

  it('runs a task again that is not due', () =>
    simulate(async (sim) => {
      const set = [migration('migrate', { kind: 'Job', onChange: true })];
      ends('success', await sim.deploy(set));
      assert.equal(resultFor(await sim.deploy(set, { recreate: ['Job/migrate'] }), 'Job/migrate').action, 'replaced');
    }));
});
