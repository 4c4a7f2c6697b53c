import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Workspace } from '../scripts/workspace.js';
import { isLease } from '../test/support/gates.js';
import { startProxy } from '../test/support/proxy-server.js';
import { uniqueName } from '../test/support/sandbox.js';
import { until } from '../test/support/until.js';
import { measure, median, waitForIdleCpu } from './measure.js';
import { type Tool, writeChart } from './tools.js';

export const RUNS = Number(process.env.RUNS ?? 3);
/** The release that each step deploys: the first deploy, an unchanged one, and a change. */
export const RELEASES = [1, 1, 2];
export const STEPS = ['first deploy', 'unchanged', 'changed'];

export async function inNamespace<T>({ kubectl }: Workspace, work: (namespace: string) => Promise<T>): Promise<T> {
  const namespace = uniqueName('bench');
  await kubectl('create', 'namespace', namespace);
  try {
    await until(() => kubectl('get', 'serviceaccount/default', '--namespace', namespace, '--ignore-not-found'));
    return await work(namespace);
  } finally {
    await kubectl('delete', 'namespace', namespace, '--timeout=15m');
  }
}

export async function proxied<T>({ env, context }: Workspace, options, work: (proxy) => Promise<T>): Promise<T> {
  const proxy = await startProxy({ kubeconfig: env.KUBECONFIG, context, ...options });
  return work(proxy).finally(proxy.close);
}

interface SeriesOptions {
  releases?: number[];
  /** With it, the requests are counted too. */
  proxy?: Awaited<ReturnType<typeof startProxy>>;
  prepare?(namespace: string): Promise<unknown>;
  /** Called with the `performance.now()` at which a step began, as soon as it has ended. */
  afterStep?(began: number): void;
}

/** One tool's steps in a new namespace. */
export function series(workspace: Workspace, tool: Tool, workload, options: SeriesOptions = {}) {
  const { releases = RELEASES, proxy, prepare, afterStep } = options;
  return inNamespace(workspace, async (namespace) => {
    await prepare?.(namespace);
    const steps = [];
    for (const release of releases) {
      workspace.signal.throwIfAborted();
      const objects = workload(release);
      const chart = join(workspace.dir, 'chart');
      await writeChart(chart, objects);
      const rollouts = objects
        .filter(({ kind, spec }) => kind === 'Deployment' && spec.replicas > 0)
        .map(({ metadata }) => metadata.name);
      const migration = objects.find(({ kind }) => kind === 'Job')?.metadata.name;
      await waitForIdleCpu();
      // The kubelet looks at pods once a second. Without this, each tool would always start at one point of that second.
      if (rollouts.length > 0) await setTimeout(Math.random() * 1000);
      const env = { ...workspace.env, ...proxy?.env, KUBECACHEDIR: join(workspace.dir, 'cache') };
      const began = performance.now();
      const measured = await measure(tool({ namespace, context: workspace.context, chart, rollouts, migration }), env);
      afterStep?.(began);
      const requests = proxy?.requests.splice(0) ?? [];
      // How many requests the lock takes depends on time, and not on the objects.
      const apartFromLock = requests.filter((request) => !isLease(request));
      steps.push({ ...measured, requests: requests.length, apartFromLock });
    }
    return steps;
  });
}

/** For each step, the median time and the greatest memory of several series. */
export function summarize(all: { seconds: number; megabytes: number }[][]) {
  return all[0].map((_, step) => ({
    seconds: median(all.map((steps) => steps[step].seconds)),
    megabytes: Math.max(...all.map((steps) => steps[step].megabytes)),
  }));
}

export async function repeatedly(run: () => ReturnType<typeof series>) {
  const all = [];
  for (let i = 0; i < RUNS; i++) all.push(await run());
  return summarize(all);
}
