// A real mutating webhook. It has to listen inside the cluster's network, so only the local cluster can have one.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { openApi } from './api.js';
import { afterTest } from './cleanup.js';
import { taskPod } from './objects.js';
import { kubectl, toYaml } from './sandbox.js';
import { until } from './until.js';

const SERVER = fileURLToPath(new URL('webhook-server.ts', import.meta.url));
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const MARK = { op: 'add', path: '/spec/hostname', value: 'mutated' };

/** A mocha hook, for `before`. */
export function skipWithoutWebhooks() {
  if (process.env.TEST_PROVIDER !== 'local') this.skip();
}

/** Runs a program that calls `serveReviews` as the mutating webhook of one namespace, until the test ends. */
export async function runWebhook(namespace, { name, rule, program, args = [] }) {
  const request = await openApi();
  const dir = dirname(process.env.KUBECONFIG);
  const pid = (await readFile(join(dir, 'init.pid'), 'utf8')).trim();
  const node = [process.execPath, '--import=tsx', program, dir, ...args];
  const server = execa('nsenter', [`--net=/proc/${pid}/ns/net`, ...node]);
  afterTest(() => {
    server.stdin.end();
    return server;
  });
  const [port] = await Promise.race([once(server.stdout, 'data'), server]);

  const webhook = {
    name,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [rule],
    clientConfig: {
      url: `https://127.0.0.1:${Number(port)}/`,
      caBundle: await readFile(join(dir, 'ca.crt'), 'base64'),
    },
  };
  afterTest(() => request('DELETE', `${WEBHOOKS}/${namespace}`));
  await request('POST', WEBHOOKS, { metadata: { name: namespace }, webhooks: [webhook] });
}

/** Until the test ends, each Pod created in the namespace gets this JSON patch, and the hostname `mutated`. */
export async function mutatePods(namespace, patch) {
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] };
  await runWebhook(namespace, {
    name: 'pods.example.com',
    rule,
    program: SERVER,
    args: [JSON.stringify([MARK, ...patch])],
  });

  const probe = [
    'create',
    '--namespace',
    namespace,
    '-f',
    '-',
    '--dry-run=server',
    '--output=jsonpath={.spec.hostname}',
  ];
  await until(async () => (await kubectl(probe, { input: toYaml(taskPod('probe', 'true')) })) === MARK.value);
}
