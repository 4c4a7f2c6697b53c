import type { Cluster, ConnectOptions } from '../kube/cluster.js';
import { connect } from '../kube/connect.js';
import { type Input, type InputOptions, readManifests } from '../manifests/read.js';

/** Everything outside the process that a command uses. Tests pass an in-memory one. */
export interface Host {
  connect(options: ConnectOptions): Promise<Cluster>;
  readManifests(options: InputOptions): Promise<Input>;
  env: NodeJS.ProcessEnv;
}

export const SYSTEM: Host = { connect, readManifests, env: process.env };
