// The fingerprint of what a plan deletes, apart from the objects that it creates again.
import { uniqueBy } from '../../model/collections.js';
import type { DeletionPrint } from '../../model/fingerprint.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refOf } from '../../model/object.js';
import type { DeployPlan } from '../build-plan.js';
import { runsOnce } from '../rollback-scope.js';
import type { OwnedSnapshot } from '../snapshot.js';
import { type Digest, idOf, type Mask } from './digests.js';

export function printDeletions(
  { prunes, unfinishedTasks }: Pick<DeployPlan, 'prunes' | 'unfinishedTasks'>,
  digest: Digest,
  mask: Mask,
): Map<KubeObject, DeletionPrint> {
  const all = [
    ...unfinishedTasks.map(({ object }) => ({ object, isUnfinished: true })),
    ...prunes.flatMap(({ object, skip }) => (skip ? [] : { object, isUnfinished: undefined })),
  ];
  return new Map(
    uniqueBy(all, ({ object }) => object.metadata.uid).map(({ object, isUnfinished }) => {
      const ref = refOf(object);
      const [id, uid] = [idOf(ref, digest), digest('uid', object.metadata.uid ?? '')];
      return [object, { id, name: mask(describeRef(ref)), uid, isUnfinished, isTask: runsOnce(object) || undefined }];
    }),
  );
}

/** What the inventory lists, the input no longer has, and the account may not read. */
export function printUnread(refs: readonly ObjectRef[], digest: Digest, mask: Mask): DeletionPrint[] {
  return refs.map((ref) => ({ id: idOf(ref, digest), name: mask(describeRef(ref)) }));
}

export function unlistedKinds({ listings }: OwnedSnapshot): string[] {
  return listings.flatMap(({ state, type }) => (state === 'unreadable' ? groupKind(type) : [])).sort();
}
