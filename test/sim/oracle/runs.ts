// Facts about one run of a command.
import { isWrite } from '../story/faults.js';
import type { Part } from '../story/story.js';
import type { History, RunRecord } from './history.js';

/** How old a fact may be that a run acts on, when its connection is sound. */
const STALE_MS = 1500;

export const isPreview = ({ command, flags }: RunRecord) => command === 'diff' || Boolean(flags.dryRun);
/** A rollback is a deploy of a stored release. */
export const deploys = (run: RunRecord) => ['deploy', 'rollback'].includes(run.command) && !isPreview(run);
/** A delete is a deploy of nothing, which records no release. */
export const changesSet = (run: RunRecord) => deploys(run) || (run.command === 'delete' && !isPreview(run));
export const deploysOf = ({ runs }: History) => runs.filter(changesSet);
export const succeeded = ({ result }: RunRecord) => result?.status === 'success';
export const isRefused = ({ result }: RunRecord) => result?.errors.at(-1)?.file === 'plan.json';
export const takesOver = ({ command, flags }: RunRecord) => command === 'deploy' && Boolean(flags.takeOverHelm);
export const verifies = ({ flags }: RunRecord) => flags.verifyResult !== false;
export const limitOf = ({ flags }: RunRecord) => flags.timeoutMs ?? flags.globalTimeoutMs ?? 300_000;
export const setOf = ({ flags }: RunRecord) =>
  flags.inventory ? 'inventory' : flags.selector ? 'selector' : 'namespace';
export const keyOfRef = ({ kind, name }) => `${kind}/${name}`;

/** The time that faults may have cost a run. A lost answer costs a pause before the next attempt. */
export const delayOf = ({ faults }: RunRecord) => faults.reduce((sum, { ms = 1000 }) => sum + ms, 0);
export const stalenessOf = (run: RunRecord) => STALE_MS + delayOf(run);

/** Whether nothing kept a run from writing its record in time. A lost answer is no reason. */
export const hasSoundRecord = ({ faults, recordFaults, signal }: RunRecord) =>
  recordFaults.every(({ what }) => what.startsWith('lost-') && !signal) &&
  faults.every(({ what }) => what !== 'outage');

/** Waiting for the write of another kind of object is no reason to judge this one by an old look. */
export function earliestLook(run: RunRecord, { kind }: Part, verdict): number {
  const faults = run.faults.filter(({ call }) => !call || !isWrite(call) || [kind, 'Lease'].includes(call.kind));
  return verdict.at - stalenessOf({ ...run, faults });
}

export function phaseTime({ events }: RunRecord, phase: string, state = 'started'): number | undefined {
  return events.find((event) => event.type === 'phase' && event.phase === phase && event.state === state)?.at;
}

/** The events of a type about a part, under whichever name was generated for it. */
export function eventsAbout({ events }: RunRecord, type: string, { kind, name }: Part) {
  const isNamed = (given: string) => (name.endsWith('-') ? given.startsWith(name) : given === name);
  return events.filter(
    (it) => it.type === type && it.resource.kind === kind && isNamed(it.resource.name) && !/^prune/.test(it.action),
  );
}

/** The verdict with which a part first passed, before any rollback. */
export function passOf(run: RunRecord, part: Part) {
  return eventsAbout(run, 'verdict', part).find(
    ({ verdict, phase }) => phase !== 'rollback' && (verdict === 'ready' || verdict === 'unverified'),
  );
}

/** What the result says of a part. */
export const resultOf = ({ result }: RunRecord, { kind, name }: Part) =>
  result?.resources.find((it) => it.kind === kind && it.name === name);

/** Whether the run was kept from seeing pods, for a moment or throughout. */
export const isBlinded = ({ faults }: RunRecord) =>
  faults.some(({ what }) => what === 'unreachable' || what === 'replicasets-forbidden');

/** When the run stopped judging its own release. */
export const judgedUntil = (run: RunRecord) => phaseTime(run, 'rollback') ?? run.endedAt;

/** The changes that a run made, apart from those to its Lease. */
export function changesBy({ changes }: History, { name }: RunRecord) {
  return changes.filter(({ actor, object }) => actor === name && object.kind !== 'Lease');
}

export function actionsDuring({ actions }: History, { startedAt, endedAt }: RunRecord) {
  return actions.filter(({ at }) => at >= startedAt && at <= endedAt);
}

export function overlapping(history: History, run: RunRecord): RunRecord[] {
  return deploysOf(history).filter((it) => it !== run && it.startedAt < run.endedAt && it.endedAt > run.startedAt);
}

export function isUndisturbed(history: History, run: RunRecord): boolean {
  const { signal, faults, recordFaults } = run;
  return (
    !signal &&
    faults.length + recordFaults.length + actionsDuring(history, run).length + overlapping(history, run).length === 0
  );
}
