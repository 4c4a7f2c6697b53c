// How one object's part of a plan departs from what was reviewed. Each function returns a message, if it does.
import type { ObjectPrint } from '../../model/fingerprint.js';
import { CONFIG_DIGESTS } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import { differingFields } from './digests.js';

const MAX_FIELDS = 10;
const ANOTHER_OBJECT = 'the live object has been deleted, or created again, since the plan was made.';
const HAS_RUN = 'it has run since the plan was made.';

const VERBS: Record<ObjectPrint['action'], string> = {
  create: 'create it',
  update: 'keep the live object',
  recreate: 'delete it and create it again',
  none: 'skip it',
  'not-compared': 'write it',
};

export function inputDifference(before: ObjectPrint, now: ObjectPrint): string | undefined {
  if (before.input === now.input) return undefined;
  // A Secret's digests are then made with another key, and say nothing.
  if (before.uid && before.uid !== now.uid && before.name.startsWith('Secret/')) return ANOTHER_OBJECT;
  return `its manifest is not the reviewed one${at(differingFields(before.fields, now.fields))}.`;
}

export interface Circumstances {
  /** The UIDs of the earlier tasks that the plan waits for. */
  unfinished: ReadonlySet<string>;
  /** The history shows that no deploy has run since the plan was made. */
  isUnused: boolean;
}

/** For a target that has carried the plan out. */
export function laterDifference(now: ObjectPrint): string | undefined {
  const paths = Object.values(now.overwrites ?? {}).filter((path) => !path.includes(CONFIG_DIGESTS));
  const isOnlyScaled = paths.length > 0 && paths.every((path) => isAutoscaled(now, path));
  if (now.isUnchanged || now.action === 'none' || isOnlyScaled) return undefined;
  return 'the plan has been deployed here already, and this deploy would write it again.';
}

export function effectDifference(before: ObjectPrint, now: ObjectPrint, { unfinished, isUnused }: Circumstances) {
  if (before.action === 'not-compared') return undefined;
  // If that run succeeds it may be kept, and if it is stuck it is deleted.
  if (before.uid && unfinished.has(before.uid) && now.action !== 'recreate') return undefined;
  // The earlier run has expired.
  if (before.runs && before.action === 'recreate' && now.action === 'create' && isUnused) return undefined;
  if (before.runs && now.action === 'recreate' && before.uid !== now.uid) return HAS_RUN;
  if (before.action === 'create' && now.action === 'update') return 'the plan would create it, but it exists by now.';
  if (before.action !== 'create' && now.action === 'create') return ANOTHER_OBJECT;
  if (before.action !== now.action)
    return `the plan would ${VERBS[before.action]}, but this deploy would ${VERBS[now.action]}.`;
  if (before.uid !== now.uid) return ANOTHER_OBJECT;
  if (now.earlierRuns?.some((uid) => before.earlierRuns?.includes(uid) === false)) return HAS_RUN;

  const [then, current] = [before.overwrites ?? {}, now.overwrites ?? {}];
  const edited = Object.entries({ ...then, ...current })
    .filter(([digest]) => Object.hasOwn(then, digest) !== Object.hasOwn(current, digest))
    .map(([, path]) => path)
    .filter((path) => !isAutoscaled(now, path));
  if (edited.length > 0) return `the live object has changed since the plan was made${at(edited)}.`;
  // Whether a canary is needed depends on the pods of the moment, so one more than was reviewed is no difference.
  const losesCanary = before.hasCanary && !now.hasCanary && !now.isUnchanged;
  return losesCanary ? 'the plan gives it a canary, but this deploy would not.' : undefined;
}

function isAutoscaled(print: ObjectPrint, path: string): boolean {
  return print.isAutoscaled === true && path === 'spec.replicas';
}

function at(paths: readonly string[]): string {
  return paths.length > 0 ? `, at ${listSome([...new Set(paths)], MAX_FIELDS)}` : '';
}
