import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap, secret } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';

async function refusing(plural, action) {
  const proxy = await faultProxy({
    decide: ({ method, path }) => (method === 'GET' && path.includes(`/${plural}`) ? action : undefined),
  });
  return { env: proxy.env };
}

describe('a kind that cannot be listed', () => {
  for (const [mode, flags] of Object.entries({ namespace: [], inventory: ['--inventory=record'] })) {
    it(`is named as not pruned and is pruned later, with ownership by ${mode}`, () =>
      Promise.all(
        [403, 500, 503].map(async (status) => {
          const box = await sandbox();
          exits(0, await box.deploy([configMap('old'), secret('old', {})], ...flags));
          const run = exits(
            0,
            await box.start('deploy', configMap('new'), flags, await refusing('secrets', { status })).done,
          );
          assert.match(run.stderr, /Secret is not pruned|not pruned.*: Secret/);
          assert.equal(run.resource('ConfigMap/old').action, 'pruned');
          assert.deepEqual(await box.names('secrets'), ['old']);
          assert.equal(exits(0, await box.deploy(configMap('new'), ...flags)).resource('Secret/old').action, 'pruned');
        }),
      ));
  }

  it('stops the deploy before any write if the set holds that kind', async () => {
    const box = await sandbox();
    const manifests = [configMap('new'), secret('new', {})];
    const run = exits(1, await box.start('deploy', manifests, [], await refusing('secrets', { status: 500 })).done);
    assert.match(run.stderr, /Secret could not be read/);
    assert.deepEqual(await box.names('configmaps,secrets'), ['kube-root-ca.crt']);
  });
});
