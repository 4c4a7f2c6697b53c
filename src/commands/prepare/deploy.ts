// The phase `validate` of a deploy.
import type { SetLock } from '../../engine/lock/lock.js';
import { createRecorder } from '../../engine/releases/recorder.js';
import { inPhase, type Run } from '../../engine/run.js';
import type { Session } from '../../engine/session.js';
import { createCrds, createNamespace } from './early.js';
import { dependsOnCluster } from './gather.js';
import { open } from './load.js';
import { lockFor, planUnderLock } from './locked.js';
import { afterRehearsal, rehearse } from './rehearse.js';
import { type ClusterBasics, type Opened, readBasics, resolveInput } from './resolve.js';
import { requireSameNamespace } from './superseded.js';
import { validate } from './validate.js';

export async function prepareDeploy(run: Run) {
  const { turn } = run.host;
  if (!turn) return inPhase(run, 'validate', async () => prepare(await openWithLock(run)));

  const { opened, lock, rehearsal } = await inPhase(run, 'validate', async () => {
    const { opened, basics, lock } = await openWithLock(run);
    return { opened, lock, rehearsal: await rehearse(opened, basics, lock, turn) };
  });
  await turn.wait(rehearsal.place);
  return inPhase(run, 'validate', async () => {
    const basics = await readBasics(opened.session);
    requireSameNamespace(rehearsal.namespace, basics.namespace);
    return prepare({ opened, basics, lock }, () => afterRehearsal(rehearsal, lock, turn));
  });
}

async function openWithLock(run: Run): Promise<{ opened: Opened; basics: ClusterBasics; lock: SetLock }> {
  let lock: SetLock | undefined;
  const lockOf = (session: Session) => (lock ??= lockFor(session));
  // A deploy that starts while this one's input is still being rendered has to count as the newer one.
  const { opened, basics } = await open(run, (session) => lockOf(session).enqueue());
  return { opened, basics, lock: lockOf(opened.session) };
}

/**
 * Ends with the lock held, no earlier task running, and a plan that was made after both. `choose` replaces the input
 * once the lock is held.
 */
async function prepare(
  { opened: given, basics: found, lock }: Awaited<ReturnType<typeof openWithLock>>,
  choose?: () => Promise<Opened>,
) {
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
