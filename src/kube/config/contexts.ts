import { textOf } from './entry.js';
import { IN_CLUSTER, inCluster } from './in-cluster.js';
import type { Kubeconfig } from './kubeconfig.js';

export interface Contexts {
  /** The URL of each context's API server, as it is written. */
  servers: Map<string, string | undefined>;
  current?: string;
}

export function contextsOf(config: Kubeconfig, env: NodeJS.ProcessEnv): Contexts {
  const servers: Contexts['servers'] = new Map();
  const pod = inCluster(env);
  if (pod) servers.set(IN_CLUSTER, textOf(pod.cluster.fields, 'server'));
  for (const [name, { fields }] of config.context)
    servers.set(name, textOf(config.cluster.get(textOf(fields, 'cluster') ?? '')?.fields, 'server'));
  return { servers, current: config.currentContext };
}
