// What a deploy to one of several targets does before any of them is written.
import { commitOf } from '../../engine/ci.js';
import type { Place } from '../../engine/lock/lease.js';
import type { SetLock } from '../../engine/lock/lock.js';
import { homeNamespaceOf, type Session } from '../../engine/session.js';
import type { Turn } from '../../engine/turn.js';
import { DavitError } from '../../model/errors.js';
import { setIdOf } from '../../model/scope.js';
import { bodyOf } from '../../releases/body.js';
import { type History, lastRevision } from '../../releases/history.js';
import { readHistory } from '../../releases/read.js';
import { finishedRelease, hasBody } from '../../releases/same-release.js';
import { reopen } from './load.js';
import { type ClusterBasics, type Loaded, type Opened, resolveInput } from './resolve.js';
import { validate } from './validate.js';

export interface Rehearsal {
  opened: Opened;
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

  const released = history && loaded.problems.length === 0 && (await findRelease(opened, basics, loaded, history));
  const resumed = released && (await turn.isRerun()) ? withoutTasks(released.opened) : undefined;
  await validate(released && resumed ? { ...released.loaded, session: resumed.session } : loaded);
  return { opened, history, resumed, place };
}

/** With the lock held: the input to deploy. It refuses if a newer release may have come since the rehearsal. */
export async function afterRehearsal({ opened, history: before, resumed }: Rehearsal, lock: SetLock, turn: Turn) {
  const history = await tryReadHistory(opened.session);
  if (history && before) requireNoNewerRelease(lock, before, history);
  const revision = before && lastRevision(before);
  if (!resumed || !history || lastRevision(history) !== revision) return opened;
  turn.noteResumed();
  opened.session.notice(
    'info',
    `This is release ${revision}, which the target has already, so its tasks do not run again. To run them, deploy this target alone.`,
  );
  return resumed;
}

/** The lock refuses a command that a later one has overtaken. With no place in its queue, any new release may be later. */
export function requireNoNewerRelease(lock: SetLock, before: History, now: History): void {
  if (lock.hasKeptPlace() || lastRevision(now) <= lastRevision(before)) return;
  throw new DavitError(
    `Superseded: release ${lastRevision(now)} was deployed here after this command had started. To go on anyway, run it again.`,
  );
}

/** The input as the target's newest release rendered it, if it is that release. */
async function findRelease(opened: Opened, basics: ClusterBasics, loaded: Loaded, history: History) {
  const { session } = opened;
  const { command, options, settings, host } = session;
  const header = finishedRelease(history, { sha: commitOf(command, options, host.env), tasks: settings.tasks });
  if (!header) return undefined;
  const isIt = (candidate: Loaded) =>
    candidate.problems.length === 0 && hasBody(session, history, header, bodyOf(candidate, history.namespace));
  if (await isIt(loaded)) return { opened, loaded };
  // A reviewed plan has a deployment_id of its own.
  if (!loaded.idSeed || !header.idSeed || settings.idSeed !== undefined) return undefined;
  const again = await reopen(opened, header.idSeed);
  const reloaded = await resolveInput(again, basics);
  return (await isIt(reloaded)) ? { opened: again, loaded: reloaded } : undefined;
}

/** The options stay as they are, so that the record does not say that the tasks never ran. */
function withoutTasks({ session, ...opened }: Opened): Opened {
  return { ...opened, session: { ...session, settings: { ...session.settings, tasks: false, isResumed: true } } };
}

async function tryReadHistory(session: Session): Promise<History | undefined> {
  const address = { namespace: homeNamespaceOf(session), setId: setIdOf(session.settings.scope) };
  try {
    return await readHistory(session, address);
  } catch (error) {
    session.signal.throwIfAborted();
    if (error instanceof DavitError) return undefined;
    throw error;
  }
}
