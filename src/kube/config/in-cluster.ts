import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { KubeconfigEntry } from './entry.js';

/** The context name that selects the pod's own service account. */
export const IN_CLUSTER = 'in-cluster';

export interface Selection {
  cluster: KubeconfigEntry;
  user: KubeconfigEntry;
  namespace?: string;
}

/** Returns undefined outside a pod, or if no service account token is mounted. */
export function inCluster(
  env: NodeJS.ProcessEnv,
  directory = '/var/run/secrets/kubernetes.io/serviceaccount',
): Selection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const file = join(directory, 'token');
  if (!host || !port || !existsSync(file)) return undefined;

  const label = "the pod's service account";
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const ca = existsSync(join(directory, 'ca.crt')) ? 'ca.crt' : undefined;
  const namespace = join(directory, 'namespace');
  return {
    cluster: { label, file, fields: { server, 'certificate-authority': ca } },
    user: { label, file, fields: { tokenFile: 'token' } },
    namespace: env.POD_NAMESPACE || (existsSync(namespace) ? readFileSync(namespace, 'utf8').trim() : undefined),
  };
}
