import { announce } from '../engine/announce.js';
import type { ExecutionContext } from '../engine/context.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import type { SetLock } from '../engine/lock/lock.js';
import { createRecorder } from '../engine/releases/recorder.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import { homeNamespaceOf, type Session } from '../engine/session.js';
import type { Turn } from '../engine/turn.js';
import type { ResultEvent } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';
import type { GlobalOptions } from '../options/settings.js';
import { bodyOf } from '../releases/body.js';
import { findEarlierRelease } from './prepare/earlier-release.js';
import { createCrds, createNamespace } from './prepare/early.js';
import { dependsOnCluster } from './prepare/gather.js';
import { open } from './prepare/load.js';
import { lockFor, planUnderLock } from './prepare/locked.js';
import { afterRehearsal, rehearse } from './prepare/rehearse.js';
import { type ClusterBasics, type Opened, readBasics, resolveInput } from './prepare/resolve.js';
import { validate } from './prepare/validate.js';

export function deploy(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('deploy', options, deploySet, host);
}

export function globalDeploy(options: GlobalOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('global-deploy', { ...options, namespace: '' }, deploySet, host);
}

async function deploySet(run: Run): Promise<void> {
  const { turn } = run.host;
  let lock: SetLock | undefined;
  const lockOf = (session: Session) => (lock ??= lockFor(session));
  // A deploy that starts while this one's input is still being rendered has to count as the newer one.
  const openInput = () => open(run, (session) => lockOf(session).enqueue());

  async function alone() {
    const { opened, basics } = await openInput();
    return prepare(opened, basics, lockOf(opened.session));
  }
  async function inTurn(turn: Turn) {
    const rehearsal = await inPhase(run, 'validate', async () => {
      const { opened, basics } = await openInput();
      return rehearse(opened, basics, lockOf(opened.session), turn);
    });
    await turn.wait(rehearsal.place);
    const { session } = rehearsal.opened;
    const held = lockOf(session);
    return inPhase(run, 'validate', async () => {
      const choose = () => afterRehearsal(rehearsal, held, turn);
      return prepare(rehearsal.opened, await readBasics(session), held, choose);
    });
  }

  const { loaded, recorder, context } = await (turn ? inTurn(turn) : inPhase(run, 'validate', alone));
  const {
    plan,
    lock: { identity: holder },
  } = context;
  announce(run, plan, loaded.namespaceLabels);
  const { occasion, idSeed } = loaded;
  const body = bodyOf(loaded, homeNamespaceOf(loaded.session));
  const withHistory: ExecutionContext = {
    ...context,
    findEarlierRelease: async (applied) => findEarlierRelease(loaded, plan, applied, await recorder.before()),
  };
  await recorder.around({ body, plan, holder, occasion, idSeed }, () => execute(withHistory));
}

/**
 * Ends with the lock held, no earlier task running, and a plan that was made after both. `choose` replaces the input
 * once the lock is held.
 */
async function prepare(given: Opened, found: ClusterBasics, lock: SetLock, choose?: () => Promise<Opened>) {
  const { session, input, chart } = given;
  const { namespace } = found;
  const canLock = namespace === 'unknown' || (namespace !== 'absent' && !namespace.metadata.deletionTimestamp);
  const locksFirst = canLock && input.problems.length === 0 && (choose || dependsOnCluster(input.manifests, chart));
  const first = locksFirst ? await lock.acquire() : undefined;
  const opened = first && choose ? await choose() : given;
  let loaded = await resolveInput(opened, first?.waited ? await readBasics(session) : found);
  const { newNamespace } = loaded;

  // Invalid input does not wait for the lock, unless that was needed to look at the cluster. This call finds the rest
  // of its problems, and throws.
  if (loaded.problems.length > 0) await validate(loaded);
  if (newNamespace) loaded = await createNamespace(loaded, newNamespace);
  const { waited } = first ?? (await lock.acquire());
  const { newCrds = [], reload } = loaded;
  if (newCrds.length > 0) await createCrds(loaded, newCrds);
  if (reload && (newNamespace || newCrds.length > 0)) loaded = await reload();

  const recorder = createRecorder(session);
  return { loaded, recorder, ...(await planUnderLock(loaded, lock, waited)) };
}
