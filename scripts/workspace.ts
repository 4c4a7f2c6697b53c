// A cluster, a namespace and a temporary directory for the demo, the package check and the benchmark.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { messageOf } from '../src/model/errors.js';
import { provideCluster } from '../test/cluster/provider.js';
import { until } from '../test/support/until.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export interface Workspace {
  namespace: string;
  context: string;
  /** KUBECONFIG, and a PATH with kubectl on it. */
  env: Record<string, string>;
  /** A scratch directory. */
  dir: string;
  /** Fires on Ctrl-C. */
  signal: AbortSignal;
  kubectl(...args: string[]): Promise<string>;
}

/** Runs the script in a new workspace, and removes the workspace even if the script fails or is interrupted. */
export async function withWorkspace(script: (workspace: Workspace) => Promise<void>): Promise<void> {
  const interrupt = new AbortController();
  const { signal } = interrupt;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => interrupt.abort(128 + constants.signals[name]));
  }
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => interrupt.abort(1));
  const fail = (error: unknown) => {
    console.error(`\n${messageOf(error)}`);
    process.exitCode = 1;
  };

  const cleanups: (() => Promise<unknown>)[] = [];
  try {
    const dir = await mkdtemp(join(tmpdir(), 'davit-workspace-'));
    cleanups.push(() => rm(dir, { recursive: true, force: true }));
    console.log('Getting a cluster ready. The first time, this downloads Kubernetes.');
    const { context, env, stop } = await provideCluster();
    cleanups.push(stop);
    signal.throwIfAborted();

    const namespace = `shop-${randomBytes(2).toString('hex')}`;
    // Detached, so that Ctrl-C cannot interrupt the creation or deletion of the namespace.
    const run = execa({ env, detached: true, stdin: 'ignore' });
    const kubectl = async (...args: string[]) =>
      (await run`kubectl --context ${context} --namespace ${namespace} ${args}`).stdout;
    await kubectl('create', 'namespace', namespace);
    cleanups.push(() => kubectl('delete', 'namespace', namespace, '--wait=false'));
    await until(() => kubectl('get', 'serviceaccount/default', '--ignore-not-found'));
    signal.throwIfAborted();
    await script({ namespace, context, env, dir, signal, kubectl });
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
  console.log('\nCleaning up.');
  for (const cleanup of cleanups.reverse()) await cleanup().catch(fail);
  if (signal.aborted) process.exitCode = signal.reason;
}
