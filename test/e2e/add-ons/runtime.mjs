// What the programs of the add-ons share. It runs inside a pod.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
export const namespace = account('namespace');
export const { env } = process;
export const base64 = (text) => Buffer.from(text).toString('base64');

/** Resolves to undefined for an object that is missing or already exists. */
export async function api(method, path, body) {
  const type = { PATCH: Array.isArray(body) ? 'json-patch+json' : 'merge-patch+json' }[method] ?? 'json';
  const response = await fetch(`https://${env.KUBERNETES_SERVICE_HOST}${path}`, {
    method,
    headers: { authorization: `Bearer ${account('token')}`, 'content-type': `application/${type}` },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return response.json();
  if (![404, 409].includes(response.status)) throw new Error(await response.text());
}

/** Serves a validating webhook. `objection(object)` gives a reason to deny it, or nothing. */
export function admit(objection) {
  const server = createServer({ cert: env.TLS_CRT, key: env.TLS_KEY }, async (incoming, reply) => {
    const { apiVersion, kind, request } = await json(incoming);
    const message = objection(request.object ?? request.oldObject);
    const response = { uid: request.uid, allowed: !message, status: { message } };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  server.listen(8443);
}

export async function reconcile(work) {
  process.on('SIGTERM', () => process.exit());
  for (; ; await sleep(250)) await work().catch(({ message }) => console.error(message));
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}

export function setReady(path, { metadata, status }) {
  if (status?.observedGeneration === metadata.generation) return undefined;
  const ready = { observedGeneration: metadata.generation, conditions: [{ type: 'Ready', status: 'True' }] };
  return api('PATCH', `${path}/${metadata.name}/status`, { status: ready });
}

export function injectCaBundle() {
  const path = `/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${namespace}`;
  return api('PATCH', path, [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: base64(env.TLS_CRT) }]);
}
