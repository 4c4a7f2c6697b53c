import { announce } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { createRecorder } from '../engine/releases/recorder.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import { withStoredOptions } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { describeRef } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { RollbackOptions } from '../options/release-options.js';
import { secretChanges } from '../plan/secret-changes.js';
import { isForeignSecret } from '../releases/body.js';
import { heldByNewerSets } from '../releases/choose-set.js';
import { lastRevision } from '../releases/history.js';
import { readBody } from '../releases/read.js';
import { optionsFor, otherTargets, rollbackTarget, targetNotices } from '../releases/rollback-target.js';
import { discoverKinds } from '../snapshot/cluster-info.js';
import { labelsOf } from './prepare/connect.js';
import { connectToSet, noHistory } from './prepare/find-set.js';
import { type ConnectedSet, planWithSetLocked } from './prepare/lock-set.js';
import { lockFor, planUnderLock } from './prepare/locked.js';
import type { Loaded } from './prepare/resolve.js';
import { loadStored } from './prepare/stored.js';
import { type Validated, validate } from './prepare/validate.js';
import { preview } from './preview.js';

/** Deploys a stored release, and records that as a new one. */
export function rollback(options: RollbackOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('rollback', options, options.dryRun ? showPlan : rollBack, host);
}

async function showPlan(run: Run): Promise<void> {
  const { validated, found } = await inPhase(run, 'validate', async () => {
    const set = await connect(run);
    return { ...set, validated: withWarnings(run, await planUnlocked(set)) };
  });
  preview(run, validated, labelsOf(found.namespace));
}

async function planUnlocked(set: ConnectedSet): Promise<Validated> {
  return validate((await loadTarget(set)).loaded);
}

async function rollBack(run: Run): Promise<void> {
  const prepared = await planWithSetLocked(run, {
    connect,
    createLock: lockFor,
    planUnlocked,
    async planLocked(set, lock, waited) {
      const { loaded, ...release } = await loadTarget(set);
      return { ...set.found, ...release, ...withWarnings(run, await planUnderLock(loaded, lock, waited)) };
    },
  });
  if (!prepared) return;
  const { context, history, target, body, namespace } = prepared;
  const { plan, lock } = context;
  announce(run, plan, labelsOf(namespace));
  const rollback = { from: lastRevision(history), to: target.revision };
  const input = { body, plan, holder: lock.identity, rollback, sha: target.sha };
  await createRecorder(context, history).around(input, () => execute(context));
}

async function connect(run: Run): Promise<ConnectedSet> {
  const [found, kinds] = await connectToSet(run, discoverKinds);
  if (lastRevision(found.history) === 0) throw new DavitError(noHistory(found));
  return { found, kinds };
}

async function loadTarget({ found: { session: scoped, others, history }, kinds }: ConnectedSet) {
  const target = rollbackTarget(history, scoped.settings.to);
  const body = await readBody(scoped, history, target);
  if ('unavailable' in body) {
    const cause = `The objects of release ${target.revision} cannot be read: ${body.unavailable}.`;
    throw new DavitError(`${cause} ${otherTargets(history, target)}`);
  }
  const session = withStoredOptions(scoped, optionsFor(history, target, scoped.options));
  const stored = loadStored(session, kinds, target, body);
  const hasMoved = heldByNewerSets(history, others);
  const loaded: Loaded = { ...stored, spares: (object) => hasMoved(object) || Boolean(stored.spares?.(object)) };
  const unstored = body.filtered.filter((ref) => isForeignSecret(ref, history.namespace)).map(describeRef);
  if (unstored.length > 0)
    session.notice(
      'warning',
      `Secrets of other namespaces are not stored, so these stay as they are: ${listSome(unstored)}.`,
    );
  session.journal.append({ type: 'reported', fields: { rollbackTo: target.revision, commit: target.sha } });
  for (const { level, message } of targetNotices(history, target, scoped.options)) session.notice(level, message);
  return { loaded, target, body };
}

function withWarnings<T extends Validated>(run: Run, validated: T): T {
  for (const warning of secretChanges(validated.plan.changes, validated.snapshot.dryRuns))
    run.notice('warning', {
      ...warning,
      message: `${warning.message} To keep the present values, pass --keep-secrets.`,
    });
  return validated;
}
