import type { InputOptions } from '../options.js';

export interface ChartOptions extends Pick<InputOptions, 'filenames' | 'stdin' | 'pipes' | 'env' | 'signal'> {
  chart: string;
  release: string;
  namespace?: string;
  chartVersion?: string;
  values?: readonly string[];
  set?: readonly string[];
  setString?: readonly string[];
}

/** The cluster for `lookup`. With no context, helm uses the pod's service account. */
export interface Online {
  context?: string;
  kubeconfig?: string;
}

export interface Capabilities {
  kubeVersion?: string;
  apiVersions: readonly string[];
}

export interface RenderOptions {
  isUpgrade: boolean;
  online?: Online;
  /** With these, helm does not check the objects against the cluster. Helm 4 then has no `lookup` either. */
  capabilities?: Capabilities;
}
