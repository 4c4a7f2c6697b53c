import { dig, type JsonObject, stringifyJson } from '../../model/json.js';
import { textOf } from './entry.js';
import { IN_CLUSTER, inCluster } from './in-cluster.js';
import type { Kubeconfig } from './kubeconfig.js';

export interface Contexts {
  /** The URL of each context's API server, as it is written. */
  servers: Map<string, string | undefined>;
  /** What else may choose a context's cluster, since a gateway has one URL for many. Only for comparing. */
  routes: Map<string, string>;
  current?: string;
}

export function contextsOf(config: Kubeconfig, env: NodeJS.ProcessEnv): Contexts {
  const contexts: Contexts = { servers: new Map(), routes: new Map(), current: config.currentContext };
  function add(name: string, cluster: JsonObject | undefined, user?: JsonObject) {
    contexts.servers.set(name, textOf(cluster, 'server'));
    const route = [dig(cluster, 'tls-server-name'), dig(cluster, 'proxy-url'), dig(user, 'exec', 'args')];
    if (route.some(Boolean)) contexts.routes.set(name, stringifyJson(route));
  }
  const pod = inCluster(env);
  if (pod) add(IN_CLUSTER, pod.cluster.fields);
  for (const [name, { fields }] of config.context) {
    const entry = (section: 'cluster' | 'user') => config[section].get(textOf(fields, section) ?? '')?.fields;
    add(name, entry('cluster'), entry('user'));
  }
  return contexts;
}
