import assert from 'node:assert/strict';
import { account, rule } from '../support/account.js';
import { afterTest } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import {
  configMap,
  ingress,
  secret,
  service,
  serviceAccount,
  tokenFor,
  webhookConfiguration,
} from '../support/objects.js';
import { actionsOf } from '../support/outcomes.js';
import { kubectl, sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const UNVERIFIED = '--no-verify-result';

describe('the order of writes', () => {
  it('loses no token to the controller that deletes those without an account', async () => {
    const box = await sandbox();
    const robots = Array.from({ length: 20 }, (_, i) => `robot-${i}`);
    exits(0, await box.deploy([robots.map(tokenFor), robots.map((name) => serviceAccount(name))]));
    await until(async () => (await box.list('secrets')).every(({ data }) => data?.token));
    assert.equal((await box.names('secrets')).length, robots.length);
  });

  it('does not let a webhook whose backend is not up block its own set', async () => {
    const box = await sandbox();
    const { namespace } = box;
    afterTest(() => kubectl(['delete', 'validatingwebhookconfiguration', namespace, '--ignore-not-found']));
    const hook = webhookConfiguration(namespace, { namespace, service: 'check', resources: ['services'] });
    const services = [...'abcdefgh', 'check'].map((name) => service(name, { clusterIP: 'None' }));
    for (const _ of ['first', 'again']) exits(0, await box.deploy([hook, services], '--inventory', 'set', UNVERIFIED));

    await until(() =>
      box.apply(service('probe'), '--dry-run=server').then(
        () => false,
        () => true,
      ),
    );
    const blocked = exits(1, await box.deploy([hook, services, service('more')], '--inventory', 'set', UNVERIFIED));
    assert.match(blocked.stderr, /The webhook "check\.example\.com" does not answer.*delete its webhook configuration/);
  });
});

describe('pruning', () => {
  it('spares the Secrets that an Ingress and a ServiceAccount name, and reports what a finalizer holds', async () => {
    const box = await sandbox();
    const users = [
      ingress('web', { tls: [{ secretName: 'tls' }] }),
      serviceAccount('web', { imagePullSecrets: [{ name: 'pull' }] }),
    ];
    const held = secret('held', {}, { finalizers: ['example.com/cleanup'] });
    afterTest(() => box.kubectl('patch', 'secret/held', '--type=merge', '--patch={"metadata":{"finalizers":null}}'));
    exits(0, await box.deploy([users, held, ['tls', 'pull', 'unused'].map((name) => secret(name, {}))], UNVERIFIED));

    const run = exits(0, await box.deploy(users, UNVERIFIED, '--global-timeout', '2s'));
    assert.deepEqual(
      ['tls', 'pull', 'held'].map((name) => run.resource(`Secret/${name}`).message),
      [
        'Ingress/web still uses it',
        'ServiceAccount/web still uses it',
        'it is still terminating: its finalizer example.com/cleanup has not been removed',
      ],
    );
    assert.deepEqual(await box.names('secrets'), ['held', 'pull', 'tls']);
  });

  it("spares the backend of someone else's webhook", async () => {
    const box = await sandbox();
    const { namespace } = box;
    afterTest(() => kubectl(['delete', 'validatingwebhookconfiguration', namespace, '--ignore-not-found']));
    await box.apply([
      webhookConfiguration(namespace, { namespace, service: 'check', resources: ['pods'] }),
      service('check'),
      service('old'),
    ]);
    const run = exits(0, await box.deploy(configMap('a')));
    assert.deepEqual([run.resource('Service/check').reason, run.resource('Service/old').action], ['InUse', 'pruned']);
  });

  it("spares the caller's account, Role and binding", async () => {
    const box = await sandbox();
    const { name, env } = await account(box, [rule('*', '*', '*')]);
    const refs = ['ServiceAccount', 'Role', 'RoleBinding'].map((kind) => `${kind}/${name}`);
    await box.apply([await box.kubectl('get', ...refs, '--output=yaml'), configMap('old')]);

    const run = exits(0, await box.start('deploy', configMap('new'), [], { env }).done);
    assert.deepEqual(
      refs.map((ref) => run.resource(ref).reason),
      ['Caller', 'Caller', 'Caller'],
    );
    assert.equal(actionsOf(run)['ConfigMap/old'], 'pruned');
  });
});
