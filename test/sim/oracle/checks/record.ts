import { isDeepStrictEqual } from 'node:util';
import { temporariesBy } from '../canary.js';
import {
  decidedAt,
  headersOf,
  inputOf,
  isGood,
  recordAt,
  recordChangesOf,
  releasesBefore,
  trustedIn,
} from '../releases.js';
import { changesBy, deploys, hasSoundRecord, overlapping, succeeded } from '../runs.js';
import { hasSecret } from './ending.js';

const DEFAULT_HISTORY = 10;

const headerChangesBy = (history, run) =>
  recordChangesOf(history, run).filter(({ actor, object }) => actor === run.name && object.kind === 'ConfigMap');
const ownIn = (configMap, { name }) => headersOf(configMap).filter(({ jobUrl }) => jobUrl === name);

/** A run that writes has one record, from before its first write, with the status that the run ended in. */
export function* trueRecord({ history, count }, run) {
  if (!deploys(run)) return;
  if (run.flags.history === 0) {
    if (run.recordWrites.length > 0) yield 'it wrote to the history, with --history 0';
    return;
  }
  const changes = headerChangesBy(history, run);
  const [header, second] = ownIn(changes.at(-1)?.object, run);
  // An inventory that only drops what is gone already makes no release.
  const [first] = [...temporariesBy(history, run), ...changesBy(history, run)]
    .filter(({ at, key }) => at > decidedAt(run) && key !== 'ConfigMap/shop')
    .sort((a, b) => a.index - b.index);
  if (second) yield `it is recorded twice, as ${header.revision} and ${second.revision}`;
  if (changes.some(({ object }) => hasSecret(JSON.stringify(object)))) yield 'a secret is in a header';
  if (run.recordFaults.length > 0 && succeeded(run)) count('success in spite of a fault of the history');

  if (first && hasSoundRecord(run)) {
    if (!header) yield `it changed ${first.key}, and is not recorded`;
    else if (changes[0].index > first.index) yield `it changed ${first.key} before its record was opened`;
  }
  if (first && run.result && !run.signal && (header?.status ?? 'running') === 'running' && !warnsOfRecord(run))
    yield 'its record is not complete, and it did not warn';
  if (!header) return;

  count(`record: ${header.status}`);
  if (!run.result) {
    if (isGood(header) && !hasDoneAll(run)) yield 'it was killed halfway, and is recorded as a success';
  } else if (header.status !== run.result.status && (header.status !== 'running' || hasSoundRecord(run)))
    yield `it ended in ${run.result.status}, and is recorded as ${header.status}`;
  else if (hasSoundRecord(run) && run.result.revision !== header.revision)
    yield `it is release ${header.revision}, and reports ${run.result.revision}`;
}

const warnsOfRecord = ({ events }) =>
  events.some(({ level, message }) => level === 'warning' && message.includes('is not recorded'));

export function hasDoneAll({ events }): boolean {
  const phases = events.filter(({ type }) => type === 'phase');
  return phases.at(-1).state === 'succeeded' && phases.every(({ state }) => state !== 'failed');
}

/** A deploy that changes nothing is a release only if its input is new, or if it is the first success of that input. */
export function* unchangedDeploy({ history, count }, run) {
  if (!deploys(run) || !succeeded(run) || run.flags.history === 0 || !hasSoundRecord(run)) return;
  if (changesBy(history, run).length > 0 || run.writes.some(({ kind }) => kind !== 'Lease')) return;
  const newest = releasesBefore(history, run).at(-1);
  const isSame =
    newest &&
    isDeepStrictEqual(
      ...[newest.run, run].map((it) => [
        inputOf(it).released ?? inputOf(it).manifests,
        inputOf(it).checkManifests,
        it.flags.prune !== false,
      ]),
    );
  const isRecorded = ownIn(headerChangesBy(history, run).at(-1)?.object, run).length > 0;
  if (isSame && isGood(newest)) {
    count('unchanged deploy');
    const hasPlannedWrites = history.actions.length > 0 || overlapping(history, run).length > 0;
    if (isRecorded || (run.recordWrites.length > 0 && !hasPlannedWrites))
      yield 'it changed nothing, and wrote to the history';
  } else if (!isRecorded && (newest?.isStored ?? true)) yield 'it is a new good release, and is not recorded';
}

/** Revisions only grow, and a run rewrites no header but its own. */
export function* growingRevisions({ history }, run) {
  for (const { type, previous, object } of headerChangesBy(history, run)) {
    const before = headersOf(previous);
    for (const header of type === 'deleted' ? [] : headersOf(object)) {
      const earlier = before.find(({ revision }) => revision === header.revision);
      if (!earlier && header.revision <= (before.at(-1)?.revision ?? 0))
        yield `it added release ${header.revision} after ${before.at(-1).revision}`;
      if (earlier && earlier.jobUrl !== run.name && !isDeepStrictEqual(earlier, header))
        yield `it rewrote release ${header.revision} of ${earlier.jobUrl}`;
    }
  }
}

/** The history has the newest releases and the last good one, and no Secret of any other. */
export function* retention({ history, count }, run) {
  const last = deploys(run) && headerChangesBy(history, run).at(-1);
  if (!last) return;
  const limit = run.flags.history ?? DEFAULT_HISTORY;
  const before = releasesBefore(history, run);
  const { releases, secrets } = recordAt(history, run, Math.max(last.at, run.endedAt));
  const own = releases.find((it) => it.run === run);
  const kept = ({ revision }) => releases.find((it) => it.revision === revision);
  if (releases.at(-1) && releases.at(-1).run.startedAt !== run.startedAt && own) return;

  const all = [...before, ...(own ? [own] : [])];
  if (!all.every(kept)) count('release pushed out of the history');
  const lost = all.slice(-limit).find((it) => !kept(it));
  if (lost) yield `release ${lost.revision} is forgotten, and is among the newest ${limit}`;
  const good = trustedIn(all).at(-1);
  const isReplaced = releases.some((it) => isGood(it) && it.revision > good?.revision);
  if (good && !isReplaced) {
    if (!all.slice(-limit).includes(good)) count('last good release kept beyond --history');
    if (!kept(good)) yield `release ${good.revision}, the last good one, is forgotten`;
    else if (good.isStored && !kept(good).isStored) yield `the objects of the last good release are deleted`;
  }

  if (!own || own.status === 'running') return;
  const older = releases.slice(0, -limit).filter(({ revision }) => revision !== own.restoredTo);
  if (older.length > 1 || !older.every(isGood)) yield `it keeps ${releases.length} releases, with --history ${limit}`;
  if (run.signal || !hasSoundRecord(run)) return;
  if (!own.isStored) yield 'its objects are not stored';
  const orphan = secrets.find((name) => !releases.some(({ parts }) => parts.includes(name)));
  if (orphan) yield `Secret/${orphan} belongs to no release`;
}
