import { createWriter } from '../apply/create-writer.js';
import type { Writer } from '../apply/writer.js';
import type { Cluster } from '../kube/cluster.js';
import { setIdOf } from '../model/scope.js';
import { type RunOptions, settingsOf } from '../options/settings.js';
import type { HistoryAddress } from '../releases/history.js';
import { createWaiter } from '../wait/create-waiter.js';
import type { Waiter } from '../wait/waiter.js';
import { deleteObject } from './delete-gate.js';
import { secretLearner } from './learn-secrets.js';
import type { Run } from './run.js';

/** A run that is connected to a cluster. */
export interface Session extends Run {
  cluster: Cluster;
  waiter: Waiter;
  writer: Writer;
}

export async function openSession(run: Run): Promise<Session> {
  const { settings } = run;
  const cluster = await run.host.connect({
    context: settings.context || undefined,
    kubeconfig: settings.kubeconfig,
    concurrency: settings.concurrency,
    onNotice: run.notice,
    onCredential: run.masker.addValue,
  });
  run.atEnd(() => void cluster.close());
  return sessionOn(run, cluster);
}

/** The same run and connection, with further options. Those that the caller gave still win. */
export function withStoredOptions(session: Session, stored: Partial<RunOptions>): Session {
  const given = Object.entries(session.options).filter(([, value]) => value !== undefined);
  const options = { ...session.options, ...stored, ...Object.fromEntries(given) };
  return sessionOn({ ...session, options, settings: settingsOf(session.command, options) }, session.cluster);
}

function sessionOn(run: Run, cluster: Cluster): Session {
  const { settings, signal } = run;
  const { env } = run.host;
  const waiter = createWaiter(cluster, {
    emit: run.emit,
    signal,
    globalTimeoutMs: run.options.globalTimeoutMs,
    timeoutMs: settings.timeoutMs,
    timeoutFlag: run.command === 'service apply' ? '--wait-timeout' : undefined,
    failureGraceMs: settings.failureGraceMs,
    settleMs: settings.settleMs,
    failureLogLines: env.DISABLE_FETCHING_LOG_INFO === undefined ? logLineLimit(env.KRANE_LOG_LINE_LIMIT) : 0,
    failureEvents: env.DISABLE_FETCHING_EVENT_INFO === undefined,
    readSecretsOf: secretLearner(run, cluster),
  });
  run.atEnd(() => void waiter.close());

  const { engine, fieldManager, forceConflicts, serverValidation, kubeconfig, globalTimeoutMs: timeoutMs } = settings;
  const writer = createWriter(cluster, {
    engine,
    fieldManager,
    forceConflicts,
    serverValidation,
    exactPreviews: run.isPreview,
    kubeconfig: typeof kubeconfig === 'string' ? kubeconfig : undefined,
    timeoutMs,
    signal,
    deleteLive: ({ permit }) => deleteObject(cluster, permit, { signal }),
  });
  return { ...run, cluster, waiter, writer };
}

function logLineLimit(text = ''): number {
  return /^\d+$/.test(text) ? Number(text) : 25;
}

/** The namespace of the lock, the inventory and the history. */
export function homeNamespaceOf({ settings, cluster }: Session): string {
  return settings.namespace || cluster.defaultNamespace;
}

export function historyAddressOf(session: Session): HistoryAddress {
  return { namespace: homeNamespaceOf(session), setId: setIdOf(session.settings.scope) };
}
