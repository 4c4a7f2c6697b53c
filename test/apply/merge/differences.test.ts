import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describeField } from '../../../src/apply/merge/describe-field.js';
import { differences, extraFields, samePathIn } from '../../../src/apply/merge/differences.js';
import { withoutPaths } from '../../../src/apply/merge/values.js';
import { dig } from '../../../src/model/json.js';

const SCHEMA = { ports: { keys: ['port', 'protocol'] } };
const port = fc.record({ port: fc.nat(3), a: fc.nat(1), b: fc.nat(1) }, { requiredKeys: ['port'] });
const object = fc.record(
  {
    ports: fc.uniqueArray(port, { selector: (it) => it.port }),
    args: fc.array(fc.nat(2)),
    map: fc.dictionary(fc.constantFrom('a', 'b'), fc.nat(1)),
  },
  { requiredKeys: [] },
);
const forPairs = (check) => fc.assert(fc.property(object, object, check), { seed: 1 });

describe('differences', () => {
  it('gives each field the value that it has in either object', () =>
    forPairs((a, b) => {
      for (const { path, value, other } of differences(a, b, SCHEMA)) {
        const same = samePathIn(b, a, path, SCHEMA);
        assert.deepEqual([value, other], [dig(a, ...path), same && dig(b, ...same)]);
        assert.notDeepEqual(value, other);
      }
    }));

  it('finds every extra field at once', () =>
    forPairs((a, b) => assert.deepEqual(extraFields(withoutPaths(a, extraFields(a, b, SCHEMA)), b, SCHEMA), [])));

  it('tells two protocols on one port apart', () => {
    const [tcp, udp] = [{ port: 53 }, { port: 53, protocol: 'UDP' }];
    assert.deepEqual(extraFields({ ports: [tcp, udp] }, { ports: [udp] }, SCHEMA), [['ports', 0]]);
  });

  it('describes a list item by its key, and never by its value', () => {
    const spec = { env: [{ name: 'A', value: 'secret' }], args: ['secret'], labels: { 'a/b': 'secret' } };
    const paths = [
      ['env', 0, 'value'],
      ['args', 0],
      ['labels', 'a/b'],
    ];
    assert.deepEqual(
      paths.map((path) => describeField(spec, path)),
      ['env[name="A"].value', 'args[0]', 'labels[a/b]'],
    );
  });
});
