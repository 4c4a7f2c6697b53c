import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { ejsonKey, ejsonKeysSecret } from '../support/ejson.js';
import { configMap } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

const PASSWORD = 'hunter2marker';

describe('deploying secrets.ejson', () => {
  const key = ejsonKey();
  const entry = { _type: 'Opaque', data: { password: key.encrypt(PASSWORD), _user: 'shop' } };

  async function deploy(box, secrets, ...flags) {
    const dir = await tempDir({ 'secrets.ejson': key.file(secrets) });
    const run = await box.deploy(
      configMap('a', {}, { labels: { team: 'a' } }),
      '-f',
      join(dir, 'secrets.ejson'),
      ...flags,
    );
    for (const hidden of [PASSWORD, btoa(PASSWORD), key.privateKey])
      assert(!(run.stdout + run.stderr).includes(hidden));
    return run;
  }

  it('creates its Secrets, leaves them alone when unchanged, and prunes one that left but never the keys', async () => {
    const box = await sandbox();
    await box.apply(ejsonKeysSecret(key));
    exits(0, await deploy(box, { db: entry, old: entry }, '--selector', 'team=a'));
    const { data, metadata } = await box.get('secret/db');
    assert.deepEqual(data, { password: btoa(PASSWORD), user: btoa('shop') });
    assert.deepEqual([metadata.labels.name, metadata.labels.team], ['db', 'a']);

    const run = exits(0, await deploy(box, { db: entry }, '--selector', 'team=a'));
    assert.equal(run.resource('Secret/db').action, 'unchanged');
    assert.deepEqual(await box.names('secrets'), ['db', 'ejson-keys']);
    exits(0, await deploy(box, { db: entry }));
    assert.deepEqual(await box.names('secrets'), ['db', 'ejson-keys']);
  });

  it('writes nothing while the key is missing or wrong', async () => {
    const box = await sandbox();
    const errors = async () => JSON.stringify(exits(1, await deploy(box, { db: entry })).result.errors);
    assert.match(await errors(), /has no Secret .*ejson-keys/);
    await box.apply(ejsonKeysSecret({ ...key, privateKey: ejsonKey().privateKey }));
    assert.match(await errors(), /does not match the public key/);
    assert.deepEqual([await box.get('configmap/a'), await box.get('secret/db')], [undefined, undefined]);
  });
});
