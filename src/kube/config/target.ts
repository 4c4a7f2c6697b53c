import { DavitError } from '../../model/errors.js';
import { listSome } from '../../model/text.js';
import type { ConnectOptions } from '../cluster.js';
import { fromClientNode } from './client-node.js';
import { flagOf, invalid, type KubeconfigEntry, readPem, textOf } from './entry.js';
import { IN_CLUSTER, inCluster, type Selection } from './in-cluster.js';
import { type Kubeconfig, loadKubeconfig } from './kubeconfig.js';
import { chooseProxy } from './proxy.js';

/** The API server's address and TLS settings. */
export interface Server {
  url: URL;
  ca?: string;
  insecure: boolean;
  tlsName?: string;
  proxy?: URL;
  compress: boolean;
}

export interface Target {
  context: string;
  isInCluster: boolean;
  namespace: string;
  server: Server;
  cluster: KubeconfigEntry;
  user: KubeconfigEntry;
}

export async function loadTarget(options: ConnectOptions, env: NodeJS.ProcessEnv): Promise<Target> {
  const { kubeconfig, loadKubeconfig: load = loadKubeconfig } = options;
  const config = typeof kubeconfig === 'object' ? fromClientNode(kubeconfig) : await load(kubeconfig, env);
  const pod = inCluster(env, options.serviceAccountDir);
  // A named context never falls back to the pod's service account. On a CI runner, that would deploy to the runner's
  // own cluster.
  const context = options.context || config.currentContext || (pod && config.context.size === 0 ? IN_CLUSTER : '');
  const selection = select(config, context) ?? (context === IN_CLUSTER ? pod : undefined);
  if (!selection) throw unknownContext(config, context, pod !== undefined);
  const { cluster, user, namespace } = selection;
  return {
    context,
    isInCluster: selection === pod,
    namespace: namespace || 'default',
    server: serverOf(cluster, env),
    cluster,
    user,
  };
}

function select(config: Kubeconfig, name: string): Selection | undefined {
  const context = config.context.get(name);
  if (!context) return undefined;
  const find = (section: 'cluster' | 'user') => {
    const wanted = textOf(context.fields, section) ?? '';
    const entry = config[section].get(wanted);
    if (!entry) throw invalid(context, `its ${section} "${wanted}" is not defined. Add it under ${section}s.`);
    return entry;
  };
  return {
    cluster: find('cluster'),
    user: textOf(context.fields, 'user') ? find('user') : { ...context, fields: {} },
    namespace: textOf(context.fields, 'namespace'),
  };
}

function unknownContext({ context, paths }: Kubeconfig, name: string, inPod: boolean): DavitError {
  const where = paths.join(', ');
  const known = listSome([...context.keys()].sort(), 30);
  const missing = name ? `Context "${name}" was not found in ${where}.` : `No current context is set in ${where}.`;
  const cause = known
    ? `${missing} Known contexts: ${known}.`
    : `No kubeconfig with ${name ? `the context "${name}"` : 'a context'} was found at ${where}. Set KUBECONFIG or pass --kubeconfig.`;
  return new DavitError(
    inPod ? `${cause} To use this pod's service account, name the context "${IN_CLUSTER}".` : cause,
  );
}

function serverOf(cluster: KubeconfigEntry, env: NodeJS.ProcessEnv): Server {
  const address = textOf(cluster.fields, 'server') ?? '';
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw invalid(cluster, 'server must be a URL, such as https://kubernetes.example.com:6443.');
  }
  const url = new URL(address);
  const ca = readPem(cluster, 'certificate-authority');
  const insecure = flagOf(cluster.fields, 'insecure-skip-tls-verify');
  if (ca && insecure)
    throw invalid(cluster, 'it has a certificate authority and insecure-skip-tls-verify. Remove one.');
  return {
    url,
    ca,
    insecure,
    tlsName: textOf(cluster.fields, 'tls-server-name'),
    proxy: chooseProxy(url, cluster, env),
    compress: !flagOf(cluster.fields, 'disable-compression'),
  };
}
