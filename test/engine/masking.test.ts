import assert from 'node:assert/strict';
import { configMap, simulate } from '../sim/harness.js';
import { secret } from '../support/objects.js';
import { ends } from './support.js';

/** The diff of a ConfigMap that holds this text, in a set that has a ConfigMap `postgres` and a Secret with this data. */
function diffOf(stringData, text) {
  return simulate(async (sim) => {
    const set = [secret('database', stringData), configMap('postgres', {}), configMap('notes', { text })];
    const { events } = ends('success', await sim.diff(set));
    const { diff } = events.find(({ type, resource }) => type === 'change' && resource.name === 'notes');
    return /text: (.*)/.exec(diff)[1];
  });
}

describe("a Secret's value that is no secret", () => {
  const SHOWN = [
    ['a boolean', { tls: 'true', USE_PASSWORD: 'False' }, 'it is true or False'],
    ['a common setting', { LOG_LEVEL: 'error' }, 'an error'],
    ['a port', { DB_PORT: '5432' }, 'on 5432'],
    ['the name of an object in the set', { host: 'postgres\n', SECRET_NAME: 'database' }, 'at postgres in database'],
    ['the name of the namespace', { schema: 'shop' }, 'in shop'],
  ];
  for (const [what, data, text] of SHOWN) {
    it(`is shown: ${what}`, async () => assert.equal(await diffOf(data, text), text));
  }

  const HIDDEN = [
    ['a password that is also a name', { host: 'postgres', PGPASSWORD: 'postgres' }, 'is postgres', 'is ***'],
    ['the same, with the password first', { apiKey: 'postgres', host: 'postgres' }, 'is postgres', 'is ***'],
    ['a password that is also a setting', { DB_PW: 'default' }, 'is default', 'is ***'],
    ["a URL's password that is also a name", { host: 'postgres', url: 'db://u:postgres@h' }, 'is postgres', 'is ***'],
    [
      'a value that contains a name',
      { host: 'postgres', a: 'postgres-9f2c' },
      'postgres postgres-9f2c',
      'postgres ***',
    ],
    ['a value that is part of a name', { a: 'stgre' }, 'is stgre', 'is ***'],
    ['a value that starts with a boolean', { a: 'true', b: 'true-9f2c' }, 'true true-9f2c', 'true ***'],
    ['a number that is not a port', { code: '5432', passport: '1234' }, 'is 5432 1234', 'is *** ***'],
  ];
  for (const [what, data, text, expected] of HIDDEN) {
    it(`does not uncover ${what}`, async () => assert.equal(await diffOf(data, text), expected));
  }
});
