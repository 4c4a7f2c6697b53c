import assert from 'node:assert/strict';
import { withoutDuplicates } from '../../../src/apply/merge/duplicates.js';
import { MERGE_SCHEMAS } from '../../../src/apply/merge/merge-keys.js';

const reduce = (spec) => withoutDuplicates({ spec }, MERGE_SCHEMAS['v1/Pod']).spec;
const env = (...pairs) => ({
  containers: [{ name: 'c', env: pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) })) }],
});

describe('withoutDuplicates', () => {
  it('keeps the last value of a variable, after what that value reads', () => {
    assert.deepEqual(reduce(env('A=1', 'B=2', 'A=$(B)', 'C=$(A)')), env('B=2', 'A=$(B)', 'C=$(A)'));
  });

  it('joins the aliases of one address, and drops exact repeats', () => {
    const aliases = (...lists) => lists.map((hostnames) => ({ ip: '10.0.0.1', hostnames }));
    assert.deepEqual(reduce({ hostAliases: aliases(['a'], ['b']), imagePullSecrets: [{ name: 's' }, { name: 's' }] }), {
      hostAliases: aliases(['a', 'b']),
      imagePullSecrets: [{ name: 's' }],
    });
  });

  it('refuses where one entry would not do, and shows no value', () => {
    assert.throws(
      () => reduce(env('A=hunter2', 'B=$(A)', 'A=2')),
      /^(?!.*hunter2).*containers\[0\]\.env lists "A" twice/,
    );
    const ports = [
      { containerPort: 80, name: 'a' },
      { containerPort: 80, name: 'b', protocol: 'TCP' },
    ];
    assert.throws(() => reduce({ containers: [{ name: 'c', ports }] }), /ports lists 80 twice/);
  });
});
