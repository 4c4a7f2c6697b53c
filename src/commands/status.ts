import type { Host } from '../engine/host.js';
import { readLockState } from '../engine/lock/state.js';
import { wayBack } from '../engine/releases/way-back.js';
import { type Run, runCommand } from '../engine/run.js';
import { type Session, withStoredOptions } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { listSome } from '../model/text.js';
import type { HistoryOptions } from '../options/release-options.js';
import type { Kinds } from '../plan/kinds.js';
import { currentOf, otherApplications } from '../releases/choose.js';
import { type History, newestOf, releasesOf } from '../releases/history.js';
import { readBody } from '../releases/read.js';
import { storedOptionsOf } from '../releases/stored-options.js';
import { discoverKinds, readInventory } from '../snapshot/cluster-info.js';
import { connectToSet, noHistory } from './prepare/find-set.js';
import { inspect } from './prepare/inspect.js';
import { createMemberReader, liveMembers, recordedMembers } from './prepare/members.js';

/** Reports the current release and how its objects are now. It neither writes nor waits. */
export function status(options: HistoryOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('status', options, report, host);
}

async function report(run: Run): Promise<void> {
  const [found, kinds] = await connectToSet(run, discoverKinds);
  const { set, history } = found;
  const current = currentOf(history);
  const { serverSide, fieldManager, serverValidation } = current ? storedOptionsOf(current) : {};
  // A field that someone has taken over is drift, and no reason for its dry run to fail.
  const session = withStoredOptions(found.session, {
    serverSide,
    fieldManager,
    serverValidation,
    forceConflicts: true,
  });

  const { lock, releases, resources, caveat } = await look(session, kinds, history);
  if (history.headers.length === 0 && resources.length === 0) throw new DavitError(noHistory(found));
  if (caveat) run.notice('warning', caveat);
  const others = otherApplications(history);
  if (others.length > 0)
    run.notice(
      'warning',
      `Only the application that was deployed last is shown. Other releases with --no-prune have ${listSome(others)}.`,
    );
  const isWell = resources.every(({ verdict, state }) => verdict !== 'failed' && state !== 'trouble');
  const fields = { set, lock, releases, revision: current?.revision };
  const isSettled = releases.at(-1)?.status !== 'running';
  run.journal.append({
    type: 'reported',
    fields: { ...fields, ...(!isWell && isSettled && wayBack(session, history)) },
  });
  for (const resource of resources) run.journal.append({ type: 'planned', resource });
}

async function look(session: Session, kinds: Kinds, history: History) {
  const { namespace, inventory: name } = session.settings;
  const current = currentOf(history);
  const [lock, inventory, body] = await Promise.all([
    readLockState(session),
    name === undefined ? undefined : readInventory(session, namespace, name),
    current && readBody(session, history, current),
  ]);
  const reader = createMemberReader(session);
  const members =
    current && body && 'objects' in body
      ? recordedMembers(session, kinds, current, body)
      : await liveMembers(session, reader, kinds, inventory);
  // After a rollback of either sort, the tasks and Jobs are those of the release that was left.
  const judgesJobs = current === newestOf(history) && !current?.rollback;
  const tasks = judgesJobs ? (current?.tasks ?? []) : [];
  const releases = releasesOf(history, lock);
  const release = releases.find(({ revision }) => revision === current?.revision);
  const resources = await inspect(session, reader, { ...members, kinds, inventory, tasks, judgesJobs, release });
  if (body && 'objects' in body) return { lock, releases, resources };

  const cause = body
    ? `The objects of release ${current?.revision} cannot be read: ${body.unavailable}`
    : 'No release is recorded';
  const unnoticed = inventory ? '' : ', and a deleted object goes unnoticed';
  return {
    lock,
    releases,
    resources,
    caveat: `${cause}. Drift is measured against each object's last-applied annotation instead, where it has one${unnoticed}.`,
  };
}
