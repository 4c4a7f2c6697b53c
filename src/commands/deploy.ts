import { announce } from '../engine/announce.js';
import type { ExecutionContext } from '../engine/context.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import type { SetLock } from '../engine/lock/lock.js';
import { createRecorder } from '../engine/releases/recorder.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import { homeNamespaceOf, type Session } from '../engine/session.js';
import type { ResultEvent } from '../model/events.js';
import type { ChartOptions, DeployOptions } from '../options/options.js';
import { bodyOf } from '../releases/body.js';
import { findEarlierRelease } from './prepare/earlier-release.js';
import { createCrds, createNamespace } from './prepare/early.js';
import { load } from './prepare/load.js';
import { lockFor, planUnderLock } from './prepare/locked.js';
import { validate } from './prepare/validate.js';

export function deploy(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('deploy', options, deploySet, host);
}

export function globalDeploy(
  options: Omit<
    DeployOptions,
    'namespace' | 'inventory' | 'createNamespace' | 'takeOverHelm' | 'canary' | 'canaryForMs' | keyof ChartOptions
  >,
  host?: Host,
): Promise<ResultEvent> {
  return runCommand('global-deploy', { ...options, namespace: '' }, deploySet, host);
}

async function deploySet(run: Run): Promise<void> {
  const { loaded, recorder, context } = await inPhase(run, 'validate', () => prepare(run));
  const { plan, lock } = context;
  announce(run, plan, loaded.namespaceLabels);
  const body = bodyOf(loaded, homeNamespaceOf(loaded.session));
  const withHistory: ExecutionContext = {
    ...context,
    findEarlierRelease: async (applied) => findEarlierRelease(loaded, plan, applied, await recorder.before()),
  };
  await recorder.around({ body, plan, holder: lock.identity, occasion: loaded.occasion }, () => execute(withHistory));
}

/** Ends with the lock held, no earlier task running, and a plan that was made after both. */
async function prepare(run: Run) {
  let lock: SetLock | undefined;
  let acquiring: Promise<{ waited: boolean }> | undefined;
  const lockOf = (session: Session) => (lock ??= lockFor(session));
  const acquire = (session: Session) => (acquiring ??= lockOf(session).acquire());
  // A deploy that starts while this one's input is still being rendered has to count as the newer one.
  let loaded = await load(run, { onSlowInput: (session) => lockOf(session).enqueue(), lock: acquire });
  const { session, newNamespace } = loaded;
  const held = lockOf(session);

  // Invalid input does not wait for the lock, unless `load` needed it to look at the cluster. This call finds the rest
  // of its problems, and throws.
  if (loaded.problems.length > 0) await validate(loaded);
  if (newNamespace) loaded = await createNamespace(loaded, newNamespace);
  const { waited } = await acquire(session);
  const { newCrds = [], reload } = loaded;
  if (newCrds.length > 0) await createCrds(loaded, newCrds);
  if (reload && (newNamespace || newCrds.length > 0)) loaded = await reload();

  const recorder = createRecorder(session);
  return { loaded, recorder, ...(await planUnderLock(loaded, held, waited)) };
}
