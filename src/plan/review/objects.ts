// The fingerprint of each declared object: its manifest, and what writing it does to the live object.
import { without } from '../../apply/merge/values.js';
import { groupBy } from '../../model/collections.js';
import type { DigestTree, ObjectPrint } from '../../model/fingerprint.js';
import type { Json } from '../../model/json.js';
import { describeRef, groupKind, type KubeObject, refKey, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { wasAutoscaled } from '../autoscalers.js';
import type { DeployPlan } from '../build-plan.js';
import type { ResourceChange } from '../change.js';
import { isImpliedNamespace } from '../new-namespace.js';
import { runsOnce } from '../rollback-scope.js';
import type { ResourceSnapshot } from '../snapshot.js';
import { type Digest, digestTree, formatPath, idOf, type Mask, within } from './digests.js';
import { overwritesOf } from './overwrites.js';

export interface PrintContext {
  plan: Pick<DeployPlan, 'changes' | 'canary' | 'notCompared'>;
  snapshot: Pick<ResourceSnapshot, 'tasks'>;
  fieldManager?: string;
  digest: Digest;
  mask: Mask;
  /** The objects of the fingerprint that this one is to be compared with. */
  reviewed?: readonly ObjectPrint[];
}

const SECRET_VALUES = ['data', 'stringData'];

export function printObjects(resources: readonly Resource[], context: PrintContext): Map<Resource, ObjectPrint> {
  const { plan, digest, mask } = context;
  const changes = new Map(plan.changes.map((change) => [refKey(change.ref), change]));
  const twinned = new Set(plan.canary?.steps[0]?.twins.map(({ origin }) => refKey(origin)));
  const uncompared = new Set(plan.notCompared?.objects.map(refKey));
  const reviewed = new Map(context.reviewed?.map((print) => [print.id, print]));

  function print({ ref, object, manifest }: Resource, id: string): ObjectPrint {
    const key = refKey(ref);
    const change = changes.get(key);
    const before = reviewed.get(id);
    const live = change?.write.live;
    // Only those who may read a Secret learn its UID, so it keeps the others from testing guesses of its values.
    const secretUid = isSecret(object) && (!before || before.uid) ? live?.metadata.uid : undefined;
    const own = within(digest, id, secretUid ?? '');
    const uid = change?.action === 'recreate' ? live?.metadata.uid : secretUid;
    const runs = change && runsOnce(object) && (change.action === 'create' || change.action === 'recreate');
    // A diff that may not read the key of an EJSON file knows only this.
    const declared = manifest.ciphertext ? { ...object, data: manifest.ciphertext } : object;
    const input = own('input', declared);
    return {
      id,
      name: mask(nameOf(object)),
      input,
      // These take most of the time, and a deploy holds the lock meanwhile.
      fields: before?.input === input ? before.fields : fieldsOf(declared, own, mask),
      action: uncompared.has(key) ? 'not-compared' : actionOf(change),
      uid: uid && digest('uid', uid),
      overwrites: change && live && !runs ? printOverwrites(change, own, context) : undefined,
      isUnchanged: change?.action === 'keep' || undefined,
      isAutoscaled: (live && wasAutoscaled(live)) || undefined,
      hasCanary: twinned.has(key) || undefined,
      isEarly: isImpliedNamespace(object) || manifest.chartPart === 'crds' || undefined,
      runs: runs || undefined,
      earlierRuns: runs ? earlierRunsOf(object, context) : undefined,
    };
  }

  // A generated name is drawn anew for each plan, so such an object goes by its prefix and its place among its like.
  const namesakes = groupBy(resources, ({ object }) => refKey(refOf(object)));
  return new Map(
    [...namesakes.values()].flatMap((some) =>
      some.map((resource, i) => [resource, print(resource, idOf(refOf(resource.object), digest, i))] as const),
    ),
  );
}

export function isSecret(object: KubeObject): boolean {
  return groupKind(object) === 'Secret';
}

function nameOf(object: KubeObject): string {
  return describeRef(refOf(object)) + (object.metadata.name === undefined ? '*' : '');
}

function actionOf(change: ResourceChange | undefined): ObjectPrint['action'] {
  if (!change) return 'none';
  return change.action === 'keep' ? 'update' : change.action;
}

/** A Secret's values share one digest, so that a guess has to be right about all of them. */
function fieldsOf(object: KubeObject, digest: Digest, mask: Mask): DigestTree {
  if (!isSecret(object)) return digestTree(object, digest, mask);
  const values = SECRET_VALUES.map((field): Json => object[field] ?? null);
  return digestTree({ ...without(object, ...SECRET_VALUES), data: digest('values', values) }, digest, mask);
}

function printOverwrites({ write }: ResourceChange, digest: Digest, { fieldManager, mask }: PrintContext) {
  const overwrites = overwritesOf(write, fieldManager);
  const entries = overwrites.map(({ path, place, live }) => [digest('live', place, live), mask(formatPath(path))]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function earlierRunsOf(task: KubeObject, { snapshot, digest }: PrintContext): string[] | undefined {
  const { name, generateName, namespace } = task.metadata;
  const listing = snapshot.tasks.find((it) => groupKind(it.type) === groupKind(task) && it.namespace === namespace);
  if (name !== undefined || listing?.state !== 'found') return undefined;
  return listing.objects
    .filter(({ metadata }) => metadata.generateName === generateName)
    .map(({ metadata }) => digest('uid', metadata.uid ?? ''));
}
