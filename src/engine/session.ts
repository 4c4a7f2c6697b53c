import { createWriter } from '../apply/create-writer.js';
import type { Writer } from '../apply/writer.js';
import type { Cluster } from '../kube/cluster.js';
import { messageOf } from '../model/errors.js';
import type { KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { createWaiter } from '../wait/create-waiter.js';
import type { Waiter } from '../wait/waiter.js';
import { dependenciesOf, podSpecOf } from '../workloads/pod-spec.js';
import type { Run } from './run.js';

/** A run that has a cluster to work on. */
export interface Session extends Run {
  cluster: Cluster;
  waiter: Waiter;
  writer: Writer;
}

export async function openSession(run: Run): Promise<Session> {
  const { settings, signal } = run;
  const { env } = run.host;
  const cluster = await run.host.connect({
    context: settings.context || undefined,
    kubeconfig: settings.kubeconfig,
    concurrency: settings.concurrency,
    onNotice: run.notice,
    onCredential: run.masker.addValue,
  });
  run.atEnd(() => void cluster.close());

  const waiter = createWaiter(cluster, {
    emit: run.emit,
    signal,
    globalTimeoutMs: run.options.globalTimeoutMs,
    timeoutFlag: run.command === 'service apply' ? '--wait-timeout' : undefined,
    failureGraceMs: settings.failureGraceMs,
    settleMs: settings.settleMs,
    failureLogLines: env.DISABLE_FETCHING_LOG_INFO === undefined ? logLineLimit(env.KRANE_LOG_LINE_LIMIT) : 0,
    failureEvents: env.DISABLE_FETCHING_EVENT_INFO === undefined,
    beforeLogs: secretLearner(run, cluster),
  });
  run.atEnd(() => void waiter.close());

  const { engine, fieldManager, forceConflicts, kubeconfig, globalTimeoutMs: timeoutMs } = settings;
  const exactPreviews = run.command === 'diff';
  const writer = createWriter(cluster, {
    engine,
    fieldManager,
    forceConflicts,
    exactPreviews,
    kubeconfig,
    timeoutMs,
    signal,
  });
  return { ...run, cluster, waiter, writer };
}

function logLineLimit(text = ''): number {
  return /^\d+$/.test(text) ? Number(text) : 25;
}

/** Reads the Secrets that a pod uses, so that they are masked in its log even if they are no part of the set. */
function secretLearner(run: Run, cluster: Cluster): (pod: KubeObject) => Promise<void> {
  const reads = new Map<string, Promise<void>>();
  const learn = async (namespace: string, name: string) => {
    try {
      const secret = await cluster.get(TYPES.secret, { namespace, name }, { signal: run.signal });
      if (secret) run.masker.addSecret(secret);
      else reads.delete(`${namespace}/${name}`);
    } catch (error) {
      if (!run.signal.aborted)
        run.notice('warning', `Secret/${name} could not be read, so logs may show its values: ${messageOf(error)}`);
    }
  };

  return async (pod) => {
    const namespace = pod.metadata.namespace ?? '';
    const { imagePullSecrets: _unseenByContainers, ...spec } = podSpecOf(pod) ?? {};
    const secrets = dependenciesOf(spec).filter(({ kind }) => kind === 'Secret');
    await Promise.all(
      secrets.map(({ name }) => {
        const read = reads.get(`${namespace}/${name}`) ?? learn(namespace, name);
        reads.set(`${namespace}/${name}`, read);
        return read;
      }),
    );
  };
}
