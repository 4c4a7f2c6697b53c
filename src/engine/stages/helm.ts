// The stages that take a Helm release over. Each step can be repeated, so a deploy that is killed is finished by the next.
import { clauseOf, DavitError, messageOf } from '../../model/errors.js';
import { refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { helmRecordGuard } from '../../plan/guards/own-objects.js';
import { recordCopy } from '../../plan/helm/retire.js';
import type { HandOverStage, LiveObject, RetireStage } from '../../plan/plan.js';
import { listHelmRecords } from '../../snapshot/helm.js';
import type { ExecutionContext } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { recordedInventory } from '../journal.js';
import { roomMaker } from '../releases/give-way.js';

export async function handOver({ writer, signal }: ExecutionContext, { handOvers }: HandOverStage): Promise<void> {
  const outcomes = await Promise.allSettled(handOvers.map((operation) => writer.write(operation)));
  signal.throwIfAborted();
  const problems = handOvers.flatMap(({ live }, i) => {
    const outcome = outcomes[i];
    if (outcome?.status !== 'rejected') return [];
    return { resource: refOf(live), message: `it could not be taken over from Helm: ${messageOf(outcome.reason)}` };
  });
  if (problems.length > 0) throw new DavitError(problems);
}

export async function retire(context: ExecutionContext, stage: RetireStage): Promise<void> {
  const { helm, release } = stage;
  const stillThere = `The deploy itself worked, but "helm uninstall ${helm.name}" would still delete the application.`;
  /** Throws unless Helm has no records but these, as they were read. */
  async function requireOnly(expected: readonly LiveObject[]): Promise<void> {
    const versions = new Map(expected.map(({ object: { metadata } }) => [metadata.uid, metadata.resourceVersion]));
    const records = await listHelmRecords(context, helm);
    if (!records?.every(({ object: { metadata } }) => versions.get(metadata.uid) === metadata.resourceVersion))
      throw new DavitError(`Helm changed its release during the takeover. ${stillThere} Deploy again.`);
  }

  await requireOnly(release.records);
  const copy = await deleteRecords(context, stage).catch((error: unknown) => {
    context.signal.throwIfAborted();
    const cause = clauseOf(error);
    throw new DavitError(`Helm's records could not be retired: ${cause}. ${stillThere} Fix that, and deploy again.`);
  });
  await requireOnly([]);
  const kept = `Secret/${copy} keeps a copy of its last record.`;
  context.notice('info', `The Helm release "${helm.name}" is taken over, and Helm no longer knows it. ${kept}`);
}

/** Returns the name of the copy that it keeps. */
async function deleteRecords(context: ExecutionContext, { phase, helm, release }: RetireStage) {
  const { cluster, writer, journal, signal, emit } = context;
  const object = recordCopy(helm.name, release.deployed, recordedInventory(journal.entries)?.configMap);
  const copy = () => writer.write({ method: 'create-unmanaged', type: TYPES.secret, object });
  await roomMaker(context)(TYPES.secret, helm.namespace, copy);
  // Oldest first, so that the records which say what is live are the last to go.
  for (const record of release.records) {
    await deleteObject(cluster, helmRecordGuard(record), { signal });
    emit({ type: 'action', phase, resource: refOf(record.object), action: 'pruned' });
  }
  return object.metadata.name;
}
