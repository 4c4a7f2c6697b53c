import { writeErrorProblems } from '../apply/error-problems.js';
import type { Writer } from '../apply/writer.js';
import { ApiError, hasStatus } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import { groupKind, refKey } from '../model/object.js';
import { HISTORY_OF, isHistoryRecord } from '../model/stored-keys.js';
import type { ResourceChange } from '../plan/change.js';
import type { PlannedChanges } from '../plan/changes.js';
import { adviceFor, blockersOf, policyIn, type Rejection } from '../plan/deferral.js';
import { ADMISSION } from '../plan/graph/references.js';
import { type Kinds, typeOf } from '../plan/kinds.js';
import { roomNeeded } from '../plan/quota.js';
import { type DryRunResult, foundIn } from '../plan/snapshot.js';
import { createReader, type ReadContext } from './reader.js';

export interface DryRunContext extends ReadContext {
  writer: Writer;
  settings: { serverValidation: boolean };
}

/** Asks the server what it would do with each of these changes, without storing anything. */
export async function dryRun(
  context: DryRunContext,
  planned: PlannedChanges,
  kinds: Kinds,
  changes = planned.changes,
): Promise<Record<string, DryRunResult>> {
  const { writer, signal, settings } = context;
  const manifests = new Map(planned.resources.map(({ ref, manifest }) => [refKey(ref), manifest]));
  const reader = createReader(context);
  const policies = new Map<string, Promise<Pick<Rejection, 'policy' | 'binding'>>>();

  /** Each dry run sees the quota as it is, but all of the new objects have to fit. */
  async function canMakeRoom({ type, ref: { namespace } }: ResourceChange, message: string): Promise<boolean> {
    const needed = roomNeeded(type, message);
    if (needed === 0) return false;
    const { length } = planned.changes.filter(
      ({ ref, action }) => action === 'create' && ref.namespace === namespace && groupKind(ref) === groupKind(type),
    );
    const records = foundIn([await reader.listMetadata(type, namespace, HISTORY_OF)]);
    return records.filter(({ object }) => isHistoryRecord(object)).length >= needed + Math.max(length - 1, 0);
  }

  async function tryChange(change: ResourceChange): Promise<DryRunResult> {
    const { ref, object, action, write } = change;
    if (!typeOf(object, kinds)) return { state: 'deferred', reason: 'the cluster does not serve its kind' };
    if (!settings.serverValidation) return { state: 'deferred', reason: '--no-dry-run was given' };
    try {
      const method = action === 'recreate' ? 'replace-force' : write.method;
      return { state: 'accepted', written: await writer.preview({ ...write, method }) };
    } catch (error) {
      signal.throwIfAborted();
      const problems = writeErrorProblems(manifests.get(refKey(ref)), ref, error);
      if (!(error instanceof ApiError)) return { state: 'rejected', forbidden: false, problems };
      const reason = excuseFor(error, change, planned);
      if (reason) return { state: 'deferred', reason };
      const { status, message } = error;
      if (await canMakeRoom(change, message))
        return { state: 'deferred', reason: 'the release history has to make room for it in the quota' };
      const names = policyIn(message);
      const key = `${names.policy}/${names.binding}`;
      if (!policies.has(key)) policies.set(key, readPolicy(context, kinds, names));
      const blockers = blockersOf(change, { status, message, ...(await policies.get(key)) }, planned);
      if (blockers.length > 0) return { state: 'blocked', blockers, problems };
      return { state: 'rejected', forbidden: hasStatus(error, 403), advice: adviceFor(message), problems };
    }
  }
  const written = changes.filter(({ action }) => action !== 'keep');
  return Object.fromEntries(
    await Promise.all(written.map(async (change) => [refKey(change.ref), await tryChange(change)])),
  );
}

/** The dry runs of updates that the server accepts. A caller with no right to write does without. */
export async function previewIfAllowed(
  { writer, signal, settings }: DryRunContext,
  changes: readonly ResourceChange[],
): Promise<Record<string, DryRunResult>> {
  const updates = changes.filter(({ action }) => action === 'update' && settings.serverValidation);
  const entries = updates.map(async ({ ref, write }) => {
    try {
      return [[refKey(ref), { state: 'accepted', written: await writer.preview(write) }] as const];
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof DavitError) return [];
      throw error;
    }
  });
  return Object.fromEntries((await Promise.all(entries)).flat());
}

/** Only the policy and its binding say which object holds its parameters. */
async function readPolicy(context: ReadContext, kinds: Kinds, names: ReturnType<typeof policyIn>) {
  const read = async (kind: string, name: string | undefined) => {
    const type = kinds.find({ group: ADMISSION, kind });
    if (!type || !name) return undefined;
    const [lookup] = Object.values(
      await createReader(context).lookUp([{ type, ref: { group: ADMISSION, kind, namespace: '', name } }]),
    );
    return lookup?.state === 'found' ? lookup.object : undefined;
  };
  const [policy, binding] = await Promise.all([
    read('ValidatingAdmissionPolicy', names.policy),
    read('ValidatingAdmissionPolicyBinding', names.binding),
  ]);
  return { policy, binding };
}

/** Why a rejection proves nothing, whatever else the set changes. */
function excuseFor(
  { status, message }: ApiError,
  change: ResourceChange,
  { unfinishedTasks }: PlannedChanges,
): string | undefined {
  if (/does not support dry.?run/.test(message)) return 'an admission webhook does not support dry runs';
  if (status !== 403) return undefined;
  if (message.includes('serviceaccount "default" not found')) return 'its namespace has no default ServiceAccount yet';
  // The quota still counts earlier tasks, the object that it replaces, and the old pods that postdeploy waits for.
  const freesQuota = unfinishedTasks.length > 0 || change.action === 'recreate' || change.phase === 'postdeploy';
  return freesQuota && message.includes('exceeded quota') ? 'the quota may have room by then' : undefined;
}
