import assert from 'node:assert/strict';
import { rule } from '../../support/account.js';
import { exits } from '../../support/davit.js';
import { annotated, ingress, secret, service } from '../../support/objects.js';
import { skipWithoutWebhooks } from '../../support/webhook.js';
import { addOn, REMOVE_ALL } from './support.js';

const NETWORKING = 'networking.k8s.io';

describe('an ingress controller whose Jobs make its certificate and patch its webhook', () => {
  before(skipWithoutWebhooks);

  it('is installed with an Ingress, upgraded with another, and removed', async () => {
    const box = await addOn(() => [
      rule('list patch', 'ingresses ingresses/status', NETWORKING),
      rule('create', 'secrets'),
      rule('patch', 'validatingwebhookconfigurations', 'admissionregistration.k8s.io'),
    ]);
    const site = (name) => [ingress(name, { ingressClassName: box.namespace }), service(name, { selector: undefined })];
    const set = (release) => [
      box.webhook({ group: NETWORKING, resources: ['ingresses'] }),
      box.job('patch', 'patchWebhook', { secret: 'admission', metadata: annotated({ phase: 'postdeploy' }) }),
      box.job('create', 'createCertificate', { secret: 'seed', metadata: annotated({ phase: 'predeploy' }) }),
      box.controller('ingressController', { secret: 'admission', release }),
      box.clusterWide({
        apiVersion: `${NETWORKING}/v1`,
        kind: 'IngressClass',
        spec: { controller: 'example.com/ingress' },
      }),
      secret('seed', box.tls),
      box.common,
    ];
    exits(0, await box.deploy([site('shop'), set(1)]));
    exits(0, await box.deploy([site('shop'), site('blog'), set(2)]));
    await assert.rejects(
      box.apply(ingress('bad', { defaultBackend: undefined, rules: [{ host: 'a' }] })),
      /needs a default backend/,
    );

    exits(0, await box.deploy([], ...REMOVE_ALL));
    assert.equal(await box.leftInCluster(), '');
    assert.equal(await box.kubectl('get', 'ingresses,deployments,jobs,services', '--output=name'), '');
  });
});
