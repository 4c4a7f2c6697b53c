import type { Cluster, ConnectOptions } from '../kube/cluster.js';
import { type Contexts, contextsOf } from '../kube/config/contexts.js';
import { type Kubeconfig, loadKubeconfig } from '../kube/config/kubeconfig.js';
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

export function systemHost(load: typeof loadKubeconfig = loadKubeconfig): Host {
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
  const loaded = new Map<string | undefined, Promise<Kubeconfig>>();
  return systemHost((path, env) => {
    const config = loaded.get(path) ?? loadKubeconfig(path, env);
    loaded.set(path, config);
    return config;
  });
}
