import { openApi, pathOf } from './api.js';
import { adminEntries, writeKubeconfig } from './kubeconfig.js';
import { uniqueName } from './sandbox.js';
import { until } from './until.js';

const REVIEWS = '/apis/authorization.k8s.io/v1/subjectaccessreviews';

/** An RBAC rule: `rule('get list', 'deployments replicasets', 'apps')`. */
export function rule(verbs, resources, group = '') {
  return { apiGroups: [group], resources: resources.split(' '), verbs: verbs.split(' ') };
}

/**
 * A ServiceAccount in the sandbox that holds one Role. Its `kubeconfig` has the test cluster's context name, so
 * `{ env: account.env }` is all that a run of davit needs. `setRules` returns once the server enforces the new rules.
 * The objects carry no last-applied annotation, so no deploy prunes them.
 */
export async function account(box, rules) {
  const name = uniqueName('account');
  const { namespace } = box;
  const request = await openApi();
  const username = `system:serviceaccount:${namespace}:${name}`;
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name } };
  const binding = {
    ...rbac,
    kind: 'RoleBinding',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  };

  async function setRules(wanted) {
    // The authorizer lags behind the Role. A rule that grants nothing real shows when it has caught up.
    const marker = uniqueName('marker');
    const role = { ...rbac, kind: 'Role', rules: [...wanted, { ...rule('get', 'bindings'), resourceNames: [marker] }] };
    const serviceAccount = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } };
    await box.apply([serviceAccount, role, binding], '--server-side', '--field-manager=test');
    const spec = { user: username, resourceAttributes: { namespace, verb: 'get', resource: 'bindings', name: marker } };
    await until(async () => (await request('POST', REVIEWS, { spec })).status.allowed);
  }

  const newToken = async () =>
    (await request('POST', pathOf(namespace, `serviceaccount/${name}/token`), { spec: {} })).status.token;
  const [{ cluster }] = await Promise.all([adminEntries(), setRules(rules)]);
  const token = await newToken();
  const kubeconfig = await writeKubeconfig({ cluster, user: { token }, namespace });
  return { name, username, token, kubeconfig, env: { KUBECONFIG: kubeconfig }, setRules, newToken };
}

/** The environment of an account that has the built-in `view` role in these sandboxes. */
export async function viewer(...boxes) {
  const { env, username } = await account(boxes[0], []);
  for (const box of boxes) {
    await box.kubectl('create', 'rolebinding', 'view', '--clusterrole=view', `--user=${username}`);
    await until(() => box.kubectl('auth', 'can-i', 'list', 'configmaps', '--as', username).catch(() => false));
  }
  return env;
}
