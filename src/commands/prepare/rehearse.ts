// What a deploy to one of several targets does before any of them is written.
import { commitOf } from '../../engine/ci.js';
import type { Place } from '../../engine/lock/lease.js';
import type { SetLock } from '../../engine/lock/lock.js';
import { historyAddressOf, type Session } from '../../engine/session.js';
import type { Turn } from '../../engine/turn.js';
import { DavitError } from '../../model/errors.js';
import type { History } from '../../releases/history.js';
import { readHistory } from '../../releases/read.js';
import { finishedRelease, sourceDigest } from '../../releases/same-release.js';
import { reopen } from './load.js';
import { type ClusterBasics, type Loaded, type Opened, resolveInput } from './resolve.js';
import { isUnchanged, requireNoNewerRelease } from './superseded.js';
import { validate } from './validate.js';

export interface Rehearsal {
  opened: Opened;
  namespace: ClusterBasics['namespace'];
  /** Undefined if it could not be read. */
  history?: History;
  /** Set if the deploy goes on where an earlier one stopped, and this target has the release. */
  resumed?: Opened;
  place?: Place;
}

/** Validates the deploy without its lock. It writes nothing but its place in the lock's queue. */
export async function rehearse(opened: Opened, basics: ClusterBasics, lock: SetLock, turn: Turn): Promise<Rehearsal> {
  const { session, input } = opened;
  // A pipeline that starts later gets a later ticket, and so supersedes this one in each target that it reaches first.
  const place = input.problems.length === 0 ? await lock.enqueue() : undefined;
  const [loaded, history] = await Promise.all([resolveInput(opened, basics), tryReadHistory(session)]);

  const found = history && loaded.problems.length === 0 && (await findRelease(opened, basics, loaded, history));
  const resumed = found && (await turn.isRerun()) ? withoutTasks(found.opened, found.revision) : undefined;
  await validate(found && resumed ? { ...found.loaded, session: resumed.session } : loaded);
  return { opened, namespace: basics.namespace, history, resumed, place };
}

/** With the lock held: the input to deploy. It refuses if a newer release may have come since the rehearsal. */
export async function afterRehearsal({ opened, history: before, resumed }: Rehearsal, lock: SetLock, turn: Turn) {
  const history = await tryReadHistory(opened.session);
  if (!history || !before) return opened;
  requireNoNewerRelease(lock, before, history);
  if (!resumed || !isUnchanged(before, history)) return opened;
  turn.noteResumed();
  opened.session.notice(
    'info',
    `This is release ${resumed.session.settings.resumes}, which the target has already, so its tasks do not run again. To run them, deploy this target alone.`,
  );
  return resumed;
}

/** The input as the target's release rendered it, if it is that release. */
async function findRelease(opened: Opened, basics: ClusterBasics, loaded: Loaded, history: History) {
  const { command, options, settings, host } = opened.session;
  const header = finishedRelease(history, { sha: commitOf(command, options, host.env), tasks: settings.tasks });
  if (!header?.sourceDigest) return undefined;
  const { revision, idSeed } = header;
  // A plan that was made after the release is still to be carried out, with its tasks.
  if (revision <= (settings.reviewedPlan?.fingerprint.revision ?? 0)) return undefined;
  const isIt = ({ problems, source = [] }: Loaded) =>
    problems.length === 0 && sourceDigest(history, header.body, source) === header.sourceDigest;
  if (isIt(loaded)) return { opened, loaded, revision };
  // A reviewed plan has a deployment_id of its own.
  if (!loaded.idSeed || !idSeed || settings.idSeed !== undefined) return undefined;
  const again = await reopen(opened, idSeed);
  const reloaded = await resolveInput(again, basics);
  return isIt(reloaded) ? { opened: again, loaded: reloaded, revision } : undefined;
}

/** The options stay as they are, so that the record does not say that the tasks never ran. */
function withoutTasks({ session, ...opened }: Opened, resumes: number): Opened {
  return { ...opened, session: { ...session, settings: { ...session.settings, tasks: false, resumes } } };
}

async function tryReadHistory(session: Session): Promise<History | undefined> {
  try {
    return await readHistory(session, historyAddressOf(session));
  } catch (error) {
    session.signal.throwIfAborted();
    if (error instanceof DavitError) return undefined;
    throw error;
  }
}
