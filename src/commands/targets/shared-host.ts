import pLimit from 'p-limit';
import { type Host, hostWithOneKubeconfig } from '../../engine/host.js';
import type { InputOptions } from '../../manifests/options.js';

/** Reading starts programs such as helm and sops, and fifty at once would only take memory. */
export const CONCURRENT_READS = 4;

/** The host of all the targets of one command. Each of them gets the whole of a pipe. */
export function sharedHost(): Host {
  const host = hostWithOneKubeconfig();
  const limit = pLimit(CONCURRENT_READS);
  // helm asks the cluster while it renders, and a slow one must not keep the files of others from being read.
  const limitHelm = pLimit(2 * CONCURRENT_READS);
  const pipes: InputOptions['pipes'] = new Map();
  return {
    ...host,
    readManifests: (options) => limit(host.readManifests, { ...options, pipes }),
    async openChart(options) {
      const chart = await limit(host.openChart, { ...options, pipes });
      return { ...chart, render: (how) => limitHelm(chart.render, how) };
    },
  };
}
