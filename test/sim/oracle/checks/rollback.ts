import { isDeepStrictEqual } from 'node:util';
import { isWorkloadPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { holds, matches, podSpecOf } from '../objects.js';
import { podsOf } from '../pods.js';
import { currentIn, decidedAt, isGood, lastingOf, releasesBefore, trustedIn } from '../releases.js';
import { changesBy, isUndisturbed, phaseTime, verifies } from '../runs.js';

const contentOf = (object) => object?.data ?? (object && podSpecOf(object));

/** What people changed in this version of an object: values of a ConfigMap or Secret, and variables. */
function hotfixesIn(object): string[] {
  const decode = (value) => (object.kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value);
  const values = Object.values(object.data ?? {}).map(decode);
  const variables = podSpecOf(object)?.containers[0].env.map(({ name }) => name) ?? [];
  return [...values, ...variables].filter((text) => /hotfix-|^FIX_/.test(text));
}

/** A rollback erases nothing that a person changed, and otherwise puts back all configuration and workloads. */
export function* rollback({ history, count }, run) {
  if (!run.flags.rollbackOnFailure || run.command !== 'deploy') return;
  const changes = changesBy(history, run).filter(({ type, key }) => type === 'modified' && key !== 'ConfigMap/shop');
  const startedAt = phaseTime(run, 'rollback') ?? Infinity;
  if (
    startedAt < Infinity &&
    changes.some(({ key }) => history.at(key, startedAt) && hotfixesIn(history.at(key, startedAt)).length > 0)
  )
    count('rollback that met a hotfix');
  for (const { key, object, previous } of changes.filter(({ at }) => at > startedAt)) {
    // Going back past a broken release also takes back the attempts to repair it.
    const found = announcedRestore(run) && history.at(key, decidedAt(run));
    const mayGo = [...hotfixesIn(object), ...(found ? hotfixesIn(found) : [])];
    const erased = hotfixesIn(previous).find((hotfix) => !mayGo.includes(hotfix));
    if (erased) yield `the rollback erased ${erased} from ${key}`;
  }

  const hasPruned = run.events.some(({ action }) => action === 'pruned');
  if (hasPruned && startedAt < Infinity) yield 'it rolled back after it had pruned';
  if (!isUndisturbed(history, run) || run.result.status === 'success' || hasPruned) return;
  const releases = run.flags.history === 0 ? [] : releasesBefore(history, run);
  const restored = releases.find(({ revision }) => revision === announcedRestore(run));
  if (restored) return void (yield* endsOnGoodRelease({ history, count }, run, releases, restored));
  yield* hadNoBetterRelease({ history, count }, run, releases);
  for (const key of new Set(
    changes.map(({ key }) => key).filter((key) => /^(ConfigMap|Secret|Depl|Daemon|Cron)/.test(key)),
  )) {
    count('object rolled back');
    // The last write of a deploy that was killed can land after this one has started.
    const plannedAt = run.events.find(({ type }) => type === 'plan').at;
    const [before, after] = [plannedAt - 1, run.endedAt].map((time) => contentOf(history.at(key, time)));
    if (before && !isDeepStrictEqual(before, after)) yield `${key} is not as it was before the deploy`;
  }
}

function announcedRestore({ events }): number | undefined {
  const [, revision] = events.map(({ message }) => /rollback goes to release (\d+)/.exec(message)).find(Boolean) ?? [];
  return revision && Number(revision);
}

const isProven = (release) => isGood(release) && verifies(release.run);
const lastGoodIn = (releases) => trustedIn(releases).findLast(isProven);
/** Deploys that prune nothing may be those of several applications. */
const isShared = (run, release) => [run, release.run].some(({ flags }) => flags.prune === false);

/** After a broken release, the rollback leaves the objects of the last good one, and deletes nothing. */
function* endsOnGoodRelease({ history, count }, run, releases, restored) {
  count('rollback past a broken release');
  const { revision } = restored;
  if (isProven(currentIn(releases))) yield `it went to release ${revision}, and the release before it was good`;
  if (!isGood(restored) || lastGoodIn(releases)?.revision > revision)
    yield `it went to release ${revision}, which is not the last good one`;
  const deleted = changesBy(history, run).find(({ type, at }) => type === 'deleted' && at > phaseTime(run, 'rollback'));
  if (deleted) yield `the rollback deleted ${deleted.key}`;
  if (run.result.errors.some(({ message }) => message.startsWith('the rollback failed'))) return;
  const isDeclared = (manifest) => run.manifests.some((it) => keyOf(it) === keyOf(manifest));
  for (const manifest of lastingOf(restored.run).filter((it) => !isShared(run, restored) || isDeclared(it))) {
    if (manifest.kind === 'Secret' && restored.run.flags.keepSecrets) continue;
    if (!matches(history.at(keyOf(manifest), run.endedAt), manifest))
      yield `${keyOf(manifest)} is not as release ${revision} has it`;
  }
}

/** Undoing only its own writes is wrong if that returns to a release whose pods never came up. */
function* hadNoBetterRelease({ history, count }, run, releases) {
  const [previous, good] = [currentIn(releases), lastGoodIn(releases)];
  if (!phaseTime(run, 'rollback') || !good?.isStored || isProven(previous) || isShared(run, good)) return;
  const isBroken = (part) =>
    isWorkloadPart(part) &&
    run.parts.some(({ kind, name }) => kind === part.kind && name === part.name) &&
    podsOf(history, part, decidedAt(run)).some(
      (pod) => !holds(pod, 'Ready') && pod.spec.containers[0].image === `missing:${part.version}`,
    );
  if (!previous.run.parts.some(isBroken)) return;
  if (run.events.some(({ message }) => message?.includes('cannot be restored'))) count('good release not restorable');
  else yield `it went back to the broken release ${previous.revision}, and not to release ${good.revision}`;
}
