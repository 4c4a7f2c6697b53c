import type { Sim } from '../harness.js';
import type { History, RunRecord } from '../oracle/history.js';
import { asScheduled } from '../oracle/hooks.js';
import { isForRecord } from '../records.js';
import { createFaults, FAULTS, isWrite } from './faults.js';
import { checkOf, manifestOf } from './manifests.js';
import { act } from './people.js';
import type { Disturbance, Moment, Part, Step } from './story.js';

/**
 * Starts a step's command, lets its disturbances happen, and records all of it. Its parts may be some of a `release`,
 * and the command is given its `options` in place of its flags.
 */
export function startStep(
  sim: Sim,
  history: History,
  step: Step & { release?: Part[]; options?: object },
  name: string,
  command = 'deploy',
) {
  const { parts, checks = [], release = parts, flags, options = flags, inputMs, disturbances } = step;
  const manifests = parts.map((part) => manifestOf(part, release));
  const checkManifests = checks.map((check) => checkOf(check, release));
  const record: RunRecord = history.addRun({
    name,
    command,
    parts,
    checks,
    checkManifests,
    manifests,
    flags,
    isReviewed: 'reviewedPlan' in options,
    inputMs,
    startedAt: sim.now(),
  });
  const [faults, recordFaults] = [record.faults, record.recordFaults].map((hits) =>
    createFaults(sim.now, (fault, call) => {
      if (record.endedAt === undefined) hits.push({ ...fault, call, at: sim.now() });
    }),
  );
  let waiting = disturbances;
  let [requests, recordRequests] = [0, 0];
  let run;

  function happen(disturbance: Disturbance) {
    const { what, when } = disturbance;
    if (record.endedAt !== undefined) return;
    if (FAULTS.includes(what)) (when.recordRequest || when.recordWrite ? recordFaults : faults).arm(disturbance);
    else if (what === 'sigterm' || what === 'sigkill') signal(what);
    else {
      const object = act(sim.cluster, disturbance, history.actions.length + 1);
      if (object) history.actions.push({ what, object, at: sim.now() });
    }
  }
  function signal(what: string) {
    // The first events come before `start` has returned.
    if (!run) return void setImmediate(() => signal(what));
    if (record.signal) return undefined;
    record.signal = { what, at: sim.now() };
    return what === 'sigkill' ? run.kill() : run.interrupt();
  }
  function reach(isNow: (moment: Moment) => boolean) {
    const due = waiting.filter(({ when }) => isNow(when));
    if (due.length > 0) waiting = waiting.filter((it) => !due.includes(it));
    for (const disturbance of due) {
      if (disturbance.when.afterMs) setTimeout(happen, disturbance.when.afterMs, disturbance).unref();
      else happen(disturbance);
    }
  }

  reach(({ afterMs: _, ...moment }) => !Object.values(moment).some(Boolean));
  const stopListening = sim.cluster.onContainer(({ type, pod }) => {
    const { kind, name } = pod.metadata.ownerReferences?.[0] ?? { kind: 'Pod', name: pod.metadata.name };
    reach(({ startOf, exitOf }) => (type === 'started' ? startOf : exitOf) === `${kind}/${name}`);
  });
  run = sim.start(command, [...manifests, ...checkManifests], {
    ...options,
    name,
    inputMs,
    interceptWatch: faults.interceptWatch,
    intercept(call, perform) {
      const writes = isForRecord(call) ? record.recordWrites : record.writes;
      if (isWrite(call)) writes.push({ ...call, at: sim.now(), afterSignal: Boolean(record.signal) });
      if (isForRecord(call)) {
        recordRequests++;
        reach(({ recordRequest, recordWrite }) => recordRequest === recordRequests || recordWrite === writes.length);
        return faults.delay(() => recordFaults.intercept(call, perform));
      }
      requests++;
      reach(({ request, write }) => request === requests || write === writes.length);
      return faults.intercept(call, perform);
    },
    onEvent(event) {
      record.events.push({ ...event, at: sim.now() });
      if (event.type === 'phase') reach(({ phase }) => phase === event.phase);
    },
  });
  return run.done.then(({ result }) => {
    stopListening();
    return Object.assign(record, { result, endedAt: sim.now() }, asScheduled(record));
  });
}
