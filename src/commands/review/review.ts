// Makes the fingerprint of a diff's plan, and holds a deploy to one.
import { appliedObjects } from '../../engine/journal.js';
import { sampleOf } from '../../engine/releases/describe.js';
import { historyAddressOf } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import type { Fingerprint, ReviewedPlan } from '../../model/fingerprint.js';
import { differencesFrom, setDifferences } from '../../plan/review/compare.js';
import { type Planned, printPlan } from '../../plan/review/fingerprint.js';
import { flagsOf } from '../../plan/review/flags.js';
import { remarksOnDeploying, remarksOnSaving } from '../../plan/review/remarks.js';
import { lastRevision } from '../../releases/history.js';
import { readHeadersIfAllowed } from '../../releases/read.js';
import type { Loaded } from '../prepare/resolve.js';
import { keyOf, newKey } from './key.js';

type Validated = Pick<Planned, 'plan' | 'snapshot'>;

const STALE =
  'this deploy would not do what the plan says, so it is refused. Save a new plan with "davit diff --save-plan", and review that.';

export async function fingerprintOf(loaded: Loaded, validated: Validated): Promise<Fingerprint> {
  const { session } = loaded;
  const [planned, keying] = await Promise.all([plannedFrom(loaded, validated), newKey(session)]);
  const printed = printPlan(planned, keying);
  for (const { level, ...notice } of remarksOnSaving(printed)) session.notice(level, notice);
  return printed.fingerprint;
}

/** Throws at once if the plan is for another set or cluster. Otherwise it returns the check, which throws each difference. */
export async function openReview(loaded: Loaded, reviewed: ReviewedPlan) {
  const { session } = loaded;
  const { settings, journal } = session;
  const { file, fingerprint } = reviewed;
  const stale = { file, message: STALE };
  const misfits = setDifferences(fingerprint, { namespace: settings.scope.namespace, flags: flagsOf(settings) });
  if (misfits.length > 0) throw new DavitError([...misfits.map((message) => ({ message })), stale]);
  const keying = await keyOf(session, reviewed);

  return async (validated: Validated): Promise<void> => {
    const printed = printPlan(await plannedFrom(loaded, validated), keying, fingerprint);
    const created = new Set(appliedObjects(journal.entries).keys());
    const [isResumed, isRecorded] = [settings.resumes !== undefined, settings.history > 0];
    const differences = differencesFrom(fingerprint, printed, { isResumed, isRecorded, created });
    if (differences.length > 0) throw new DavitError([...differences, stale]);
    for (const { level, ...notice } of remarksOnDeploying(fingerprint, printed.fingerprint, isRecorded))
      session.notice(level, notice);
  };
}

async function plannedFrom(loaded: Loaded, { plan, snapshot }: Validated): Promise<Planned> {
  const { session, resources, checks = [], filtered, idSeed } = loaded;
  const revision = await revisionOf(loaded);
  return {
    resources: [...resources, ...checks],
    filtered,
    plan,
    snapshot,
    options: session.settings,
    idSeed,
    revision,
  };
}

/** Undefined if the account may not read the history. */
async function revisionOf({ session, resources }: Loaded): Promise<number | undefined> {
  const { settings } = session;
  const history = await readHeadersIfAllowed(session, historyAddressOf(session));
  const objects = resources.map(({ object }) => object);
  const own = sampleOf(objects, settings);
  if (!history || !own) return history && lastRevision(history);
  // The releases of other applications that share the history do not count.
  return history.headers.findLast(({ sample }) => sample?.some((name) => own.includes(name)) ?? true)?.revision ?? 0;
}
