// Facts about the release history: what its records said at a time, and which run each of them stands for.
import { headersIn, partsOf } from '../records.js';
import { isTaskPart } from '../story/story.js';
import { type History, keyOf, type RunRecord } from './history.js';
import { podSpecOf } from './objects.js';
import { setOf } from './runs.js';

/** Consent to one deletion or takeover, and what only a deploy or one rollback is asked. */
const NOT_REPLAYED = ['pruneData', 'allowMassPrune', 'adopt', 'recreate', 'rollbackOnFailure', 'lockTimeoutMs', 'to'];

const parsed = new WeakMap();

export function headersOf(configMap) {
  if (!configMap) return [];
  if (!parsed.has(configMap)) parsed.set(configMap, headersIn(configMap));
  return parsed.get(configMap);
}

/** The changes to the history of a run's set. */
export const recordChangesOf = ({ records }: History, run: RunRecord) =>
  records.filter(({ object }) => object.metadata.name.startsWith(`davit-history-${setOf(run)}`));

/** The history of a run's set at a time. Each release is its header, the `run` that made it, and whether it `isStored`. */
export function recordAt(history: History, run: RunRecord, time: number) {
  const objects = new Map();
  for (const { type, object, at } of recordChangesOf(history, run)) {
    if (at <= time && type === 'deleted') objects.delete(object.metadata.name);
    else if (at <= time) objects.set(object.metadata.name, object);
  }
  const configMap = [...objects.values()].find(({ kind }) => kind === 'ConfigMap');
  const releases = headersOf(configMap).map((header) => {
    const parts = partsOf(configMap, header);
    const isStored = parts.length > 0 && parts.every((name) => objects.has(name));
    return { ...header, parts, isStored, run: history.runs.find(({ name }) => name === header.jobUrl) };
  });
  const secrets = [...objects.values()].flatMap(({ kind, metadata }) => (kind === 'Secret' ? metadata.name : []));
  return { configMap, releases, secrets };
}

/** When a run had read its set's history and made up its mind. */
export const decidedAt = ({ events, endedAt }: RunRecord) =>
  events.find(({ type, state }) => type === 'phase' && state !== 'started')?.at ?? endedAt;

/** The releases that a run found. A slow request of its own cannot have added one yet. */
export const releasesBefore = (history: History, run: RunRecord) =>
  recordAt(history, run, decidedAt(run)).releases.filter((it) => it.run !== run);

export const isGood = ({ status }) => status === 'success';

/** The newest release, or the one that --rollback-on-failure put in its place. */
export const currentIn = (releases) =>
  releases.find(({ revision }) => revision === releases.at(-1).restoredTo) ?? releases.at(-1);

/** All that a run's release holds. A rollback's also has what it did not write. */
export const inputOf = (run: RunRecord): RunRecord => (run.source ? inputOf(run.source) : run);

/** The manifests that a rollback to a run's release writes. */
export const lastingOf = (run: RunRecord) =>
  inputOf(run).manifests.filter((_, i) => !isTaskPart(inputOf(run).parts[i]));

export const isSameVersion = (a, b) =>
  a.isStored && b.isStored && JSON.stringify(lastingOf(a.run)) === JSON.stringify(lastingOf(b.run));

/** What a Secret held is known only from a body that is stored. */
export function mayBeSameVersion(a, b): boolean {
  if (a.isStored && b.isStored) return isSameVersion(a, b);
  const visible = ({ run }) =>
    JSON.stringify(lastingOf(run).map((it) => (it.kind === 'Secret' ? it.metadata.name : it)));
  return visible(a) === visible(b);
}

/** Whether one release's objects were first deployed before another's. */
export const isOlder = (a, b) => decidedAt(inputOf(a.run)) < decidedAt(inputOf(b.run));

/** The later rollbacks that began at this release's version, whatever came of them. */
export const rollbacksFrom = (releases, release, isSame = mayBeSameVersion) =>
  releases.filter(({ revision, rollback }) => {
    const from = releases.find((it) => it.revision === rollback?.from);
    return revision > release.revision && from && isSame(from, release);
  });

/** The good releases that no rollback has left or skipped, and that are surely of the application that was deployed last. */
export function trustedIn(releases) {
  const namesOf = ({ run }) => {
    const lasting = lastingOf(run);
    return (lasting.some(podSpecOf) ? lasting.filter(podSpecOf) : lasting).map(keyOf);
  };
  const mayShare = ({ run }) => run.flags.prune === false && !run.flags.inventory;
  const newest = releases.at(-1);
  const isOther = (it) => mayShare(it) && mayShare(newest) && !namesOf(it).some((key) => namesOf(newest).includes(key));
  const isSkipped = (it) =>
    releases.some((later) => later.revision > it.revision && later.rollback && isOlder(later, it));
  return releases.filter(
    (it) => isGood(it) && !isOther(it) && !isSkipped(it) && rollbacksFrom(releases, it).length === 0,
  );
}

/** The revision that a rollback said it was going to. */
export function announcedTarget({ events }: RunRecord): number | undefined {
  const [, revision] = events.map(({ message }) => /^Going back to release (\d+)/.exec(message)).find(Boolean) ?? [];
  return revision && Number(revision);
}

/** A rollback as the deploy that it has to be: the target's objects, without tasks, and the target's flags. */
export function asDeploy(history: History, run: RunRecord): Partial<RunRecord> {
  const releases = releasesBefore(history, run);
  const target = releases.find(({ revision }) => revision === announcedTarget(run));
  if (!target) return {};
  const replayed = Object.entries(target.run.flags).filter(([name]) => !NOT_REPLAYED.includes(name));
  const isUnpruned = releases.some((it) => it.revision > target.revision && it.run.flags.prune === false);
  const flags = {
    ...Object.fromEntries(replayed),
    ...(isUnpruned && { prune: false }),
    history: releases.at(-1).run.flags.history,
    ...run.flags,
  };
  const { parts, manifests } = inputOf(target.run);
  const isWritten = (_, i) => !isTaskPart(parts[i]) && !(flags.keepSecrets && parts[i].kind === 'Secret');
  return { source: target.run, flags, parts: parts.filter(isWritten), manifests: manifests.filter(isWritten) };
}
