// The simulator's stand-ins for Knative's webhook and controller, on the real cluster. Each lasts until the test ends.

import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { reconcile } from '../sim/knative/reconcile.js';
import { openApi, pathOf } from './api.js';
import { afterTest } from './cleanup.js';
import { container } from './objects.js';
import { until } from './until.js';
import { runWebhook } from './webhook.js';

export const SERVICES = 'services.serving.knative.dev';
const SERVER = fileURLToPath(new URL('knative-webhook.ts', import.meta.url));
const PROXY = container('queue-proxy', 'exec sleep 600', {
  readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
});

/** It listens inside the cluster's network, so only the local cluster can have it. */
export async function runKnativeWebhook({ namespace }) {
  const request = await openApi();
  const rule = {
    apiGroups: ['serving.knative.dev'],
    apiVersions: ['v1'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['services'],
  };
  await runWebhook(namespace, { name: 'webhook.serving.knative.dev', rule, program: SERVER });

  const spec = { template: { spec: { containers: [{ image: 'probe' }] } } };
  const probe = { apiVersion: 'serving.knative.dev/v1', kind: 'Service', metadata: { name: 'probe' }, spec };
  await until(async () => (await request('POST', `${pathOf(namespace, SERVICES)}?dryRun=All`, probe)).spec.traffic);
}

/** Runs the Revisions of the Service `hello` as real Deployments. */
export async function runKnativeController(box) {
  const request = await openApi();
  const path = (ref) => pathOf(box.namespace, ref);

  async function step() {
    const service = await box.get(`${SERVICES}/hello`);
    if (!service) return;
    const [deployments, pods] = await Promise.all([box.list('deployments'), box.list('pods')]);
    const { status, create, scaleToZero } = reconcile(service, deployments, pods, PROXY);
    if (create) await request('POST', path('deployments'), create);
    if (scaleToZero) {
      const scaled = { ...scaleToZero, spec: { ...scaleToZero.spec, replicas: 0 } };
      if (!(await request('PUT', path(`deployments/${scaled.metadata.name}`), scaled))) return;
    }
    await request('PUT', path(`${SERVICES}/hello/status`), { ...service, status });
  }

  let isRunning = true;
  const loop = (async () => {
    while (isRunning) await Promise.all([step(), setTimeout(200)]);
  })();
  afterTest(() => {
    isRunning = false;
    return loop;
  });
}
