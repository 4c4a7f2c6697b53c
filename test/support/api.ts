// Plain requests for setup and assertions, because starting kubectl for each would take a quarter of the suite's time.
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { connectUpstream } from './proxy-upstream.js';

const GROUPS = {
  '/api/v1': ['configmaps', 'events', 'persistentvolumeclaims', 'pods', 'secrets', 'serviceaccounts', 'services'],
  '/apis/apps/v1': ['daemonsets', 'deployments', 'replicasets', 'statefulsets'],
  '/apis/batch/v1': ['cronjobs', 'jobs'],
  '/apis/coordination.k8s.io/v1': ['leases'],
  '/apis/rbac.authorization.k8s.io/v1': ['roles'],
};

/** The path of `pods`, `deployment/web` or `widgets.example.com/a`, whose version has to be v1. */
export function pathOf(namespace, ref) {
  const [kind, ...name] = ref.split('/');
  const [word, ...group] = kind.split('.');
  const plural = word.replace(/s?$/, 's');
  const root =
    group.length > 0 ? `/apis/${group.join('.')}/v1` : Object.keys(GROUPS).find((it) => GROUPS[it].includes(plural));
  if (!root) throw new Error(`Add ${plural} to GROUPS in api.ts.`);
  return [root, 'namespaces', namespace, plural, ...name].join('/');
}

/** The tests of one process share it, since a handshake costs more than a sandbox's requests. */
let connecting;

/** Returns `request(method, path, body)`. It returns undefined for 404 and 409. */
export async function openApi() {
  connecting ??= connectUpstream({ context: process.env.TEST_CONTEXT });
  const upstream = await connecting;
  return async (method, url, object = undefined) => {
    const body = object && Buffer.from(JSON.stringify(object));
    const stream = await upstream.send({ method, url, headers: { 'content-type': 'application/json' }, body });
    const [[{ ':status': status }], answer] = await Promise.all([once(stream, 'response'), text(stream)]);
    if (status === 404 || status === 409) return undefined;
    if (status >= 300) throw new Error(`${method} ${url} gave ${status}: ${answer}`);
    return JSON.parse(answer);
  };
}
