import assert from 'node:assert/strict';
import { configMap, simulate } from '../sim/harness.js';
import { ends } from './support.js';

const generated = (generateName, name) => ({ ...configMap(), metadata: { generateName, ...(name && { name }) } });

describe('davit watch', () => {
  it('finds the newest object of each generateName in one list of the kind', () =>
    simulate(async (sim) => {
      const prefixes = ['a-', 'b-', 'c-'];
      for (const age of ['old', 'new']) {
        for (const prefix of prefixes) sim.cluster.create(generated(prefix, prefix + age), 'others');
        await sim.sleep(2000);
      }
      let lists = 0;
      const intercept = (call, perform) => {
        if (call.verb === 'list' && call.kind === 'ConfigMap') lists++;
        return perform();
      };
      const manifests = prefixes.map((prefix) => generated(prefix));
      const { result } = ends('success', await sim.watch(manifests, { intercept }));
      assert.deepEqual(
        result.resources.map(({ name }) => name),
        ['a-new', 'b-new', 'c-new'],
      );
      assert.equal(lists, 1);
    }));
});
