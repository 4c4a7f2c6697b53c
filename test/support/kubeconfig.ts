import { join } from 'node:path';
import { stringify } from 'yaml';
import { tempDir } from './cleanup.js';
import { kubectl } from './sandbox.js';

/** A kubeconfig with one context. `cluster` and `user` are the fields of those entries. */
export function kubeconfigText({ cluster, user = {}, context = process.env.TEST_CONTEXT, namespace = undefined }) {
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    contexts: [{ name: context, context: { cluster: 'test', user: 'test', namespace } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  });
}

/** The path of such a kubeconfig, which lasts until the test ends, with these files beside it. */
export async function writeKubeconfig(entries, files = {}) {
  return join(await tempDir({ ...files, kubeconfig: kubeconfigText(entries) }), 'kubeconfig');
}

let view;

/** The fields of the test cluster's own `cluster` and `user`. */
export async function adminEntries() {
  view ??= kubectl(['config', 'view', '--flatten', '--minify', '--output=json']);
  const config = JSON.parse(await view);
  return { cluster: config.clusters[0].cluster, user: config.users[0].user };
}
