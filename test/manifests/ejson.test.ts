import assert from 'node:assert/strict';
import { decryptEjson } from '../../src/manifests/ejson.js';
import { formatProblem } from '../../src/model/errors.js';
import { ejsonKey, ejsonKeysSecret } from '../support/ejson.js';
import { assertLines, MARKER, readFiles, sound } from './support.js';

describe('EJSON', () => {
  const key = ejsonKey();
  const other = ejsonKey();
  const db = {
    _type: 'Opaque',
    data: { password: key.encrypt(MARKER), _user: 'shop', __private: '', empty: key.encrypt('') },
  };

  async function decrypt(secrets, keys) {
    const { encrypted, manifests } = sound(await readFiles({ 'secrets.ejson': key.file(secrets) }));
    assert.deepEqual(manifests, []);
    const result = await decryptEjson(encrypted[0], keys, { team: 'a' });
    return { ...result, problems: result.problems.map(formatProblem) };
  }

  it('makes a labelled Secret of each entry', async () => {
    const [manifest] = sound(await decrypt({ db }, ejsonKeysSecret(key))).manifests;
    assert.deepEqual(manifest.object, {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'Opaque',
      metadata: { name: 'db', labels: { name: 'db', team: 'a' } },
      data: { password: btoa(MARKER), user: btoa('shop'), _private: '', empty: '' },
    });
    assert.deepEqual([manifest.source.line, manifest.lineOf(['type']), manifest.lineOf(['data', 'user'])], [4, 5, 8]);
  });

  const keys = {
    'no Secret of keys': [undefined, /no Secret "ejson-keys"/],
    'no key for the file': [ejsonKeysSecret(other), /has no private key/],
    'a wrong key': [ejsonKeysSecret({ ...key, privateKey: other.privateKey }), /does not match the public key/],
    'a key that is not hex': [ejsonKeysSecret({ ...key, privateKey: MARKER }), /not 64 hex digits/],
  };
  for (const [what, [secret, expected]] of Object.entries(keys)) {
    it(`explains ${what}`, async () => {
      const { manifests, problems } = await decrypt({ db }, secret);
      assertLines(problems, expected);
      assert.match(problems[0], new RegExp(`secrets.ejson:2 .*${key.publicKey}`));
      assert.deepEqual(manifests, []);
    });
  }

  it('names a value that was encrypted for another key', async () => {
    const { manifests, problems } = await decrypt(
      { db: { ...db, data: { a: other.encrypt(MARKER) } } },
      ejsonKeysSecret(key),
    );
    assertLines(problems, /:7 .*"a" of Secret "db" was encrypted for another key/);
    assert.deepEqual(manifests, []);
  });

  it('finds the faults of a file before any key is needed', async () => {
    const data = { clear: MARKER, pin: 1, twice: key.encrypt('a'), _twice: 'b' };
    const text = key.file({ a: { data }, b: { _type: 'Opaque' } }).replace(key.publicKey, 'abc');
    const { problems, encrypted } = await readFiles({ 'secrets.ejson': text });
    assertLines(
      problems,
      /:2 .*_public_key/,
      /:4 .*_type/,
      /:6 .*not encrypted/,
      /:7 .*string/,
      /:8 .*also set/,
      /:12 .*"data"/,
    );
    assert.deepEqual(encrypted, []);
  });

  it('does not take an empty file for one without secrets', async () => {
    assertLines((await readFiles({ 'secrets.ejson': '\n' })).problems, /secrets.ejson.* is empty/);
  });

  it('only warns of a file without secrets, and of one that its name keeps out', async () => {
    const { notices, encrypted } = sound(
      await readFiles({ 'secrets.ejson': key.file(undefined), 'more.ejson': key.file({ db }) }),
    );
    assertLines(notices, /^more.ejson .*not read/, /^secrets.ejson .*no "kubernetes_secrets"/);
    assert.deepEqual(encrypted, []);
  });
});
