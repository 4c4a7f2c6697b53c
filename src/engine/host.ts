import type { Cluster, ConnectOptions } from '../kube/cluster.js';
import { connect } from '../kube/connect.js';
import type { Chart } from '../manifests/helm/chart.js';
import type { ChartOptions } from '../manifests/helm/options.js';
import { type Input, type InputOptions, readManifests } from '../manifests/read.js';

/** Everything outside the process that a command uses. Tests pass an in-memory one. */
export interface Host {
  connect(options: ConnectOptions): Promise<Cluster>;
  readManifests(options: InputOptions): Promise<Input>;
  openChart(options: ChartOptions): Promise<Chart>;
  env: NodeJS.ProcessEnv;
}

export const SYSTEM: Host = {
  connect,
  readManifests,
  openChart: async (options) => (await import('../manifests/helm/chart.js')).openChart(options),
  env: process.env,
};
