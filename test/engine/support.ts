import assert from 'node:assert/strict';
import { isForRecord } from '../sim/records.js';

/** Asserts a run's status, showing its result if that is another. Returns the run. */
export function ends(status, run) {
  assert.equal(run.result.status, status, JSON.stringify(run.result, null, 1));
  return run;
}

/** The result of one object, such as `Deployment/web`. */
export function resultFor({ result }, ref) {
  return result.resources.find(({ kind, name }) => `${kind}/${name}` === ref);
}

export function warningsOf({ events }) {
  return events.filter(({ type, level }) => type === 'notice' && level === 'warning');
}

export function errorsOf({ result }) {
  return result.errors.map(({ message }) => message).join('\n');
}

export function isRunning(sim, name) {
  return sim.cluster
    .list('Pod')
    .some(({ metadata, status }) => metadata.name.startsWith(name) && status?.containerStatuses?.[0].state.running);
}

/** Collects the requests that change something, other than those for the lock. The history's are kept apart. */
export function writeLog() {
  const [writes, recordWrites] = [[], []];
  const intercept = (call, perform) => {
    const writing = ['create', 'replace', 'patch', 'delete'].includes(call.verb) && !call.dryRun;
    if (writing && call.kind !== 'Lease')
      (isForRecord(call) ? recordWrites : writes).push(`${call.verb} ${call.kind}/${call.name}`);
    return perform();
  };
  return { writes, recordWrites, intercept };
}

/** Tracks the most containers that ran at once in pods whose names start with this. */
export function concurrencyOf(sim, prefix) {
  const seen = { now: 0, most: 0, started: 0 };
  sim.cluster.onContainer(({ type, pod }) => {
    if (!(pod.metadata?.name ?? pod).startsWith(prefix)) return;
    seen.now += type === 'started' ? 1 : -1;
    seen.started += type === 'started' ? 1 : 0;
    seen.most = Math.max(seen.most, seen.now);
  });
  return seen;
}

export function verdictOf(run, ref = 'Deployment/web') {
  return [resultFor(run, ref).verdict, resultFor(run, ref).reason];
}

/** The names of the pods that have this `app` label and are not being deleted. */
export function podsOf(sim, app) {
  return sim.cluster
    .list('Pod')
    .filter(({ metadata }) => metadata.labels?.app === app && !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
}
