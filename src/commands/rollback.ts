import { announce } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { createRecorder } from '../engine/releases/recorder.js';
import { inPhase, type Run, runCommand, validateInTurn } from '../engine/run.js';
import { withStoredOptions } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { describeRef } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { RollbackOptions } from '../options/release-options.js';
import type { Kinds } from '../plan/kinds.js';
import { secretChanges } from '../plan/secret-changes.js';
import { isForeignSecret } from '../releases/body.js';
import { heldByNewerSets } from '../releases/choose-set.js';
import { type History, lastRevision } from '../releases/history.js';
import { readBody, readHistory } from '../releases/read.js';
import { optionsFor, otherTargets, rollbackTarget, targetNotices } from '../releases/rollback-target.js';
import { discoverKinds } from '../snapshot/cluster-info.js';
import { labelsOf } from './prepare/connect.js';
import { connectToSet, type FoundSet, noHistory } from './prepare/find-set.js';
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
  const { validated, namespace } = await inPhase(run, 'validate', () => planUnlocked(run));
  preview(run, withWarnings(run, validated), labelsOf(namespace));
}

async function planUnlocked(run: Run) {
  const [found, kinds] = await connect(run);
  const { loaded } = await loadTarget(found, found.history, kinds);
  return { ...found, validated: await validate(loaded) };
}

async function rollBack(run: Run): Promise<void> {
  async function prepare() {
    const [found, kinds] = await connect(run);
    const lock = lockFor(found.session);
    const { waited } = await lock.acquire();
    // Only under the lock is it certain which release is the newest.
    const history = await readHistory(found.session, found.history);
    const { loaded, ...release } = await loadTarget(found, history, kinds);
    return { ...found, ...release, history, ...withWarnings(run, await planUnderLock(loaded, lock, waited)) };
  }
  const { context, history, target, body, namespace } = await validateInTurn(run, prepare, () => planUnlocked(run));
  const { plan, lock } = context;
  announce(run, plan, labelsOf(namespace));
  const rollback = { from: lastRevision(history), to: target.revision };
  const input = { body, plan, holder: lock.identity, rollback, sha: target.sha };
  await createRecorder(context, history).around(input, () => execute(context));
}

async function connect(run: Run): Promise<[FoundSet, Kinds]> {
  const [found, kinds] = await connectToSet(run, discoverKinds);
  if (lastRevision(found.history) === 0) throw new DavitError(noHistory(found));
  return [found, kinds];
}

async function loadTarget({ session: scoped, others }: FoundSet, history: History, kinds: Kinds) {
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
