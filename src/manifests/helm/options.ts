import type { InputOptions } from '../options.js';

export interface ChartOptions extends Pick<InputOptions, 'filenames' | 'stdin' | 'env' | 'signal'> {
  chart: string;
  release: string;
  namespace?: string;
  chartVersion?: string;
  values?: readonly string[];
  set?: readonly string[];
  setString?: readonly string[];
}

/** Renders with `lookup` and the cluster's own capabilities. With no context, helm uses the pod's service account. */
export interface Online {
  context?: string;
  kubeconfig?: string;
}

/** Renders without asking the cluster, so `lookup` finds nothing. */
export interface Offline {
  kubeVersion?: string;
  apiVersions?: readonly string[];
}

export type RenderOptions = { isUpgrade: boolean } & ({ online: Online } | { offline: Offline });
