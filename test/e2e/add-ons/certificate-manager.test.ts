import assert from 'node:assert/strict';
import { rule } from '../../support/account.js';
import { exits } from '../../support/davit.js';
import { crd, deployment, secret } from '../../support/objects.js';
import { skipWithoutWebhooks } from '../../support/webhook.js';
import { addOn, REMOVE_ALL } from './support.js';

describe('a certificate manager that injects its own caBundle', () => {
  before(skipWithoutWebhooks);

  it('is installed server-side with a user of a certificate, upgraded, and removed', async () => {
    const box = await addOn((group) => [
      rule('list patch', 'certificates certificates/status', group),
      rule('create', 'secrets'),
      rule('patch', 'validatingwebhookconfigurations', 'admissionregistration.k8s.io'),
    ]);
    const certificate = (name) => ({
      apiVersion: `${box.group}/v1`,
      kind: 'Certificate',
      metadata: { name },
      spec: { secretName: `${name}-tls` },
    });
    const set = (release) => [
      box.webhook({ resources: ['certificates'] }),
      deployment('web', { pod: { volumes: [{ name: 'tls', secret: { secretName: 'web-tls' } }] } }),
      box.controller('certificateManager', { secret: 'tls', release }),
      box.clusterWide(crd(box.group, 'Certificate', { status: true })),
      secret('tls', box.tls),
      box.common,
    ];
    exits(0, await box.deploy([certificate('web'), set(1)], '--server-side'));

    const upgrade = exits(0, await box.deploy([certificate('blog'), set(2)], '--server-side'));
    assert.equal(
      upgrade.resource('Certificate/web').message,
      'Secret/web-tls would be deleted with it, and Deployment/web still uses it',
    );
    assert(await box.get('secret/web-tls'));

    exits(0, await box.deploy([], '--server-side', ...REMOVE_ALL));
    assert.equal(await box.leftInCluster(), '');
    assert.deepEqual(await box.names('deployments,services'), []);
  });
});
