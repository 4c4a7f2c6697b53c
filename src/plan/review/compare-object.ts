// How one object's part of a plan departs from what was reviewed. Each function returns a message, if it does.
import type { ObjectPrint } from '../../model/fingerprint.js';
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

/** `unfinished` has the UIDs of the earlier tasks that the plan waits for. */
export function effectDifference(before: ObjectPrint, now: ObjectPrint, unfinished: ReadonlySet<string>) {
  if (before.action === 'not-compared') return undefined;
  // If that run succeeds it may be kept, and if it is stuck it is deleted.
  if (before.uid && unfinished.has(before.uid) && now.action !== 'recreate') return undefined;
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
    .filter((path) => !(now.isAutoscaled && path === 'spec.replicas'));
  if (edited.length > 0) return `the live object has changed since the plan was made${at(edited)}.`;
  // Whether a canary is needed depends on the pods of the moment, so one more than was reviewed is no difference.
  const losesCanary = before.hasCanary && !now.hasCanary && !now.isUnchanged;
  return losesCanary ? 'the plan gives it a canary, but this deploy would not.' : undefined;
}

function at(paths: readonly string[]): string {
  return paths.length > 0 ? `, at ${listSome([...new Set(paths)], MAX_FIELDS)}` : '';
}
