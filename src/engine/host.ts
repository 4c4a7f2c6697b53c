import type { Cluster, ConnectOptions } from '../kube/cluster.js';
import { type Contexts, contextsOf } from '../kube/config/contexts.js';
import { loadKubeconfig } from '../kube/config/kubeconfig.js';
import { connect } from '../kube/connect.js';
import type { Chart } from '../manifests/helm/chart.js';
import type { ChartOptions } from '../manifests/helm/options.js';
import { type Input, type InputOptions, readManifests } from '../manifests/read.js';
import type { Turn } from './turn.js';

export type { Contexts };

/** Everything outside one run of a command. Tests pass an in-memory one. */
export interface Host {
  connect(options: ConnectOptions): Promise<Cluster>;
  contexts(kubeconfig?: string): Promise<Contexts>;
  readManifests(options: InputOptions): Promise<Input>;
  openChart(options: ChartOptions): Promise<Chart>;
  env: NodeJS.ProcessEnv;
  /** Set if the command writes to several targets. */
  turn?: Turn;
}

function systemHost(load: typeof loadKubeconfig = loadKubeconfig): Host {
  const { env } = process;
  return {
    connect: (options) => connect({ ...options, loadKubeconfig: load }),
    contexts: async (kubeconfig) => contextsOf(await load(kubeconfig, env), env),
    readManifests,
    openChart: async (options) => (await import('../manifests/helm/chart.js')).openChart(options),
    env,
  };
}

export const SYSTEM = systemHost();

/** It reads each kubeconfig once, because a file with a context for each target grows with their number. */
export function hostWithOneKubeconfig(): Host {
  const host = systemHost(oncePerPath((path) => loadKubeconfig(path, process.env)));
  return { ...host, contexts: oncePerPath(host.contexts) };
}

function oncePerPath<T>(read: (path?: string) => Promise<T>): (path?: string) => Promise<T> {
  const results = new Map<string | undefined, Promise<T>>();
  return (path) => {
    const result = results.get(path) ?? read(path);
    results.set(path, result);
    return result;
  };
}
