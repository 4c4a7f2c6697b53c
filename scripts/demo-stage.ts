// What the demo, its recording and the package check have in common: a cluster, a namespace and tidying up.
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

export interface Stage {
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

/** Runs the script in a namespace of its own, then removes all that it set up, however the script ended. */
export async function onStage(script: (stage: Stage) => Promise<void>): Promise<void> {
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
    const dir = await mkdtemp(join(tmpdir(), 'davit-stage-'));
    cleanups.push(() => rm(dir, { recursive: true, force: true }));
    console.log('Getting a cluster ready. The first time, this downloads Kubernetes.');
    const { context, env, stop } = await provideCluster();
    cleanups.push(stop);
    signal.throwIfAborted();

    const namespace = `shop-${randomBytes(2).toString('hex')}`;
    // Detached, so that Ctrl-C cannot cut short the making or the removal of the namespace.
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
