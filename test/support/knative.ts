// The simulator's stand-ins for Knative's webhook and controller, on the real cluster. Each lasts until the test ends.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { reconcile } from '../sim/knative/reconcile.js';
import { openApi, pathOf } from './api.js';
import { afterTest } from './cleanup.js';
import { container } from './objects.js';
import { until } from './until.js';

export const SERVICES = 'services.serving.knative.dev';
const SERVER = fileURLToPath(new URL('knative-webhook.ts', import.meta.url));
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const PROXY = container('queue-proxy', 'exec sleep 600', {
  readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
});

/** It listens inside the cluster's network, so only the local cluster can have it. */
export async function runKnativeWebhook({ namespace }) {
  const request = await openApi();
  const dir = dirname(process.env.KUBECONFIG);
  const pid = (await readFile(join(dir, 'init.pid'), 'utf8')).trim();
  const server = execa('nsenter', [`--net=/proc/${pid}/ns/net`, process.execPath, '--import=tsx', SERVER, dir]);
  afterTest(() => {
    server.stdin.end();
    return server;
  });
  const [port] = await Promise.race([once(server.stdout, 'data'), server]);

  const webhook = {
    name: 'webhook.serving.knative.dev',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [
      {
        apiGroups: ['serving.knative.dev'],
        apiVersions: ['v1'],
        operations: ['CREATE', 'UPDATE'],
        resources: ['services'],
      },
    ],
    clientConfig: {
      url: `https://127.0.0.1:${Number(port)}/`,
      caBundle: await readFile(join(dir, 'ca.crt'), 'base64'),
    },
  };
  afterTest(() => request('DELETE', `${WEBHOOKS}/${namespace}`));
  await request('POST', WEBHOOKS, { metadata: { name: namespace }, webhooks: [webhook] });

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
