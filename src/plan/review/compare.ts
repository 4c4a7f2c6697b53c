// How a deploy's plan departs from the one that was reviewed.
import type { Problem } from '../../model/errors.js';
import type { Fingerprint } from '../../model/fingerprint.js';
import { groupKind, type ObjectRef, refKey, refOf } from '../../model/object.js';
import { listSome } from '../../model/text.js';
import { runsOnce } from '../rollback-scope.js';
import { effectDifference, inputDifference, laterDifference } from './compare-object.js';
import type { Printed } from './fingerprint.js';
import { NO_TASKS, SET_FLAGS } from './flags.js';

export interface Progress {
  /** The target has this release already, so the plan has been carried out there. */
  isResumed?: boolean;
  /** Its deploys are in the release history. */
  isRecorded?: boolean;
  /** By `refKey`: what this deploy has had to create before it could be planned in full. */
  created?: ReadonlySet<string>;
}

/** Why a plan is for another set altogether. */
export function setDifferences(reviewed: Fingerprint, now: Pick<Fingerprint, 'namespace' | 'flags'>): string[] {
  const place = ({ namespace }: typeof now) => (namespace ? `the namespace "${namespace}"` : 'cluster-scoped objects');
  if (reviewed.namespace !== now.namespace)
    return [`The plan is for ${place(reviewed)}, and this deploy is for ${place(now)}.`];
  return flagDifferences(reviewed.flags, now.flags, SET_FLAGS);
}

export function differencesFrom(reviewed: Fingerprint, printed: Printed, progress: Progress = {}): Problem[] {
  const { fingerprint: now } = printed;
  const names = Object.keys({ ...reviewed.flags, ...now.flags });
  const compared = names.filter((flag) => !progress.isResumed || flag !== NO_TASKS);
  const flags = flagDifferences(reviewed.flags, now.flags, compared);
  // With other flags the writes differ too, although nothing has changed in the cluster.
  if (flags.length > 0) return flags.map((message) => ({ message }));

  const differences = [
    ...objectDifferences(reviewed, printed, progress),
    ...deletionDifferences(progress.isResumed ? { ...reviewed, deletions: [] } : reviewed, printed),
  ];
  const tasks = now.objects.filter(({ runs }) => runs).map(({ name }) => name);
  const since = !progress.isResumed && laterRelease(reviewed, now);
  // A task may leave nothing behind that shows that it has run. Any other write does.
  if (!since || tasks.length + differences.length === 0) return differences;
  const effect = tasks.length > 0 ? `, so ${listSome(tasks)} may have run already` : '';
  return [{ message: `${since} since the plan was made${effect}.` }, ...differences];
}

function flagDifferences(reviewed: Fingerprint['flags'], now: Fingerprint['flags'], names: string[]): string[] {
  return names.flatMap((flag) => {
    const [before, after] = [reviewed, now].map(
      (flags) => Object.hasOwn(flags, flag) && `${flag} ${flags[flag]}`.trim(),
    );
    if (before === after) return [];
    return `The plan was made ${before ? `with ${before}` : `without ${flag}`}, and this deploy ${after ? `has ${after}` : 'lacks that'}.`;
  });
}

function laterRelease({ revision: before }: Fingerprint, { revision }: Fingerprint): string | undefined {
  if (before === undefined || revision === undefined || revision === before) return undefined;
  return revision > before ? `Release ${revision} has been deployed` : 'The release history has been deleted';
}

function objectDifferences(
  reviewed: Fingerprint,
  { fingerprint, objects, filtered }: Printed,
  progress: Progress,
): Problem[] {
  const { isResumed, isRecorded = false, created = new Set() } = progress;
  const isUnused = isRecorded && Boolean(reviewed.revision) && reviewed.revision === fingerprint.revision;
  const remaining = new Map(reviewed.objects.map((print) => [print.id, print]));
  const unfinished = new Set(reviewed.deletions.flatMap(({ uid, isUnfinished }) => (isUnfinished && uid) || []));
  const isNewNamespace = ({ namespace }: ObjectRef) =>
    created.has(refKey({ group: '', kind: 'Namespace', namespace: '', name: namespace }));

  const declared = [...objects].flatMap(([{ ref, object, manifest }, now]) => {
    const before = remaining.get(now.id);
    remaining.delete(now.id);
    const find = () => {
      // After a first deploy, the input has the hooks of an upgrade, and a resumed target skips those.
      if (!before) return isResumed && now.action === 'none' ? undefined : 'it is in the input, and not in the plan.';
      const input = inputDifference(before, now);
      if (input || created.has(refKey(ref))) return input;
      if (isResumed) return laterDifference(now);
      // Controllers furnish a new namespace, with its default ServiceAccount for one.
      if (isNewNamespace(ref) && before.action === 'create' && !runsOnce(object)) return undefined;
      return effectDifference(before, now, { unfinished, isUnused });
    };
    const message = find();
    return message ? { ...manifest.source, resource: refOf(object), message } : [];
  });
  const missing = [...remaining.values()].filter(({ id, isEarly }) => !isEarly && !(isResumed && filtered.has(id)));
  return [
    ...declared,
    ...missing.map(({ name }) => ({ message: `${name}: it is in the plan, and not in the input.` })),
  ];
}

function deletionDifferences(reviewed: Fingerprint, { deletions, inUse }: Printed): Problem[] {
  const remaining = new Map(reviewed.deletions.map((print) => [print.id, print]));
  const unreviewed = [...deletions].flatMap(([object, { id, uid, isUnfinished }]) => {
    const before = remaining.get(id);
    remaining.delete(id);
    if (before && (before.uid ?? uid) === uid) return [];
    const act = isUnfinished ? 'wait for it, and delete it if it is stuck' : 'prune it';
    const kind = groupKind(object);
    let cause = 'the plan does not';
    if (before) cause = 'it is another object than the one of that name in the plan';
    else if (reviewed.unlisted.includes(kind))
      cause = `the diff could not list the kind ${kind}. Delete it by hand, or save the plan with an account that can`;
    return { resource: refOf(object), message: `this deploy would ${act}, but ${cause}.` };
  });
  // Tasks expire, and pods come and go, by themselves.
  const spared = [...remaining.values()].filter(
    ({ id, uid, isUnfinished, isTask }) => uid && !isUnfinished && !isTask && !inUse.has(id),
  );
  return [
    ...unreviewed,
    ...spared.map(({ name }) => ({ message: `${name}: the plan prunes it, but this deploy would not.` })),
  ];
}
