import { mayRestart } from '../kube/logs/run.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { containersIn } from '../workloads/pods.js';
import type { Pod } from '../workloads/types.js';
import type { WaiterContext } from './waiter-context.js';

/** One run of a container: the first is 0, and each restart begins the next. */
export interface Run {
  /** The pod as last seen. */
  pod(): Pod;
  container: string;
  number: number;
  /** Fires to stop following a run that has not ended. The lines that it has printed so far are still read. */
  leave: AbortSignal;
  /** Fires once the pod's status shows that the run has ended. */
  exited: AbortSignal;
}

/** The kubelet keeps the logs of two runs and drops the others. Of a rotated log, it serves only the newest file. */
export type RunLog = 'complete' | 'dropped' | 'rotated';

/** Gives each line of a run once. */
export async function readRun(shared: WaiterContext, run: Run, onLine: (line: string) => void): Promise<RunLog> {
  const { cluster, signal } = shared;
  const address = { ...refOf(run.pod()), container: run.container };
  const statusIn = (pod: KubeObject) => containersIn(pod).find(({ name }) => name === run.container);
  const isLatestIn = (pod: KubeObject) => (statusIn(pod)?.restarts ?? 0) <= run.number;
  let pod = run.pod();
  let shown = 0;
  let lastShown: string | undefined;
  const show = (line: string) => {
    shown++;
    lastShown = line;
    onLine(line);
  };

  if (isLatestIn(pod) && !run.leave.aborted) {
    const overtaken = new AbortController();
    // A log request cannot name a run, and the first restart is immediate, so lines are held until the pod confirms the
    // run.
    let held: string[] | undefined = mayRestart(run.pod(), run.container) ? [] : undefined;
    let confirmation: Promise<void> | undefined;
    const confirm = async () => {
      pod = (await cluster.get(TYPES.pod, address, { signal }).catch(() => undefined)) ?? pod;
      if (!isLatestIn(pod)) return overtaken.abort();
      held?.forEach(show);
      held = undefined;
    };
    const receive = (line: string) => {
      if (!held) return show(line);
      held.push(line);
      confirmation ??= confirm();
    };
    const stop = AbortSignal.any([signal, run.leave, overtaken.signal]);
    const followed = await cluster.followLog(address, receive, { signal: stop, exited: run.exited }).catch((error) => {
      if (!stop.aborted) throw error;
    });
    await confirmation;
    if (!stop.aborted) return followed?.wasRotated ? 'rotated' : 'complete';
  }

  const status = statusIn(isLatestIn(pod) ? run.pod() : pod);
  const behind = (status?.restarts ?? 0) - run.number;
  // While a container waits to restart, the current and the previous log are the same one.
  if (behind > 1 || (behind === 1 && status?.waiting)) return 'dropped';
  const lines = await cluster.readLog({ ...address, previous: behind === 1 }, { signal });
  const isSameFile = lastShown === undefined || lines[shown - 1] === lastShown;
  lines.slice(isSameFile ? shown : lines.lastIndexOf(lastShown ?? '') + 1).forEach(show);
  return isSameFile ? 'complete' : 'rotated';
}
