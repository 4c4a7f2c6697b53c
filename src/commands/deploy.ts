import { announce, listInResult } from '../engine/announce.js';
import type { ExecutionContext } from '../engine/context.js';
import { execute, runStage } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import type { SetLock } from '../engine/lock/lock.js';
import { createRecorder } from '../engine/releases/recorder.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import { homeNamespaceOf } from '../engine/session.js';
import type { ResultEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import type { DeployOptions } from '../options/options.js';
import { isImpliedNamespace } from '../plan/new-namespace.js';
import type { Change } from '../plan/plan.js';
import { bodyOf } from '../releases/body.js';
import { findEarlierRelease } from './prepare/earlier-release.js';
import { type Loaded, load } from './prepare/load.js';
import { contextOf, lockFor, planUnderLock } from './prepare/locked.js';
import { validate } from './prepare/validate.js';

export function deploy(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('deploy', options, deploySet, host);
}

export function globalDeploy(
  options: Omit<DeployOptions, 'namespace' | 'inventory' | 'createNamespace'>,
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
  await recorder.around({ body, plan, holder: lock.identity }, () => execute(withHistory));
}

/** Ends with the lock held, no earlier task running, and a plan that was made after both. */
async function prepare(run: Run) {
  let lock: SetLock | undefined;
  // A deploy that starts while this one's input is still being rendered has to count as the newer one.
  const input = await load(run, (session) => {
    lock = lockFor(session);
    return lock.enqueue();
  });
  lock ??= lockFor(input.session);

  // Invalid input takes no lock. This call finds the rest of its problems, and throws.
  if (input.problems.length > 0) await validate(input);
  const loaded = input.newNamespace ? await createNamespace(input, input.newNamespace) : input;

  const { waited } = await lock.acquire();
  const recorder = createRecorder(loaded.session);
  return { loaded, recorder, ...(await planUnderLock(loaded, lock, waited)) };
}

/** The lock lives in the target namespace, so that one change of the plan has to be made before the lock is taken. */
async function createNamespace(loaded: Loaded, namespace: Resource): Promise<Loaded> {
  const { ref, type, object } = namespace;
  const validated = await validate(loaded);
  const context = contextOf(loaded, validated);
  listInResult(context, validated.plan);
  const isImplied = loaded.session.settings.createNamespace && isImpliedNamespace(object);
  const planned = validated.plan.changes.find((change) => refKey(change.ref) === refKey(ref));
  if (planned) {
    const change: Change = isImplied ? { ...planned, write: { method: 'create-unmanaged', type, object } } : planned;
    await runStage(context, { type: 'apply', phase: planned.phase, changes: [change] });
  }
  const resources = loaded.resources.filter((resource) => !isImplied || resource !== namespace);
  return { ...loaded, resources, newNamespace: undefined };
}
