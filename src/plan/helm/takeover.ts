// What passes from a Helm release to a set.
import { builtInSchema } from '../../apply/merge/client-side.js';
import { handedOver, helmClaimOf } from '../../apply/merge/helm.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../../model/object.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import type { HandOver, HelmOrigin } from '../../model/write.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { HELM_HOOK, isInstallOnly } from '../hooks/read.js';
import type { PlanOptions } from '../options.js';
import type { ClusterSnapshot } from '../snapshot.js';
import type { HelmState } from './release.js';

/** The release's objects. Of its hooks only the tasks count, since Helm does not mark the others as its own. */
export function membersOf({ release }: HelmState): ObjectRef[] {
  const tasks = release?.hooks.filter((hook) => runsToCompletion(hook) && !isInstallOnly(hook)) ?? [];
  return uniqueBy([...(release?.manifests ?? []), ...tasks].map(refOf), refKey);
}

/** Returns a function that says what Helm has applied to a live object, unless the object has passed to a set already. */
export function helmOrigins(helm: HelmState | undefined): (live: KubeObject) => HelmOrigin | undefined {
  const { manifests = [], hooks = [] } = helm?.release ?? {};
  const stored = groupBy([...hooks, ...manifests], (object) => refKey(refOf(object)));
  return (live) => {
    const known = stored.get(refKey(refOf(live)));
    const isUnclaimed = known !== undefined && !live.metadata.annotations?.[OWNING_INVENTORY];
    return helm && (helmClaimOf(live) || isUnclaimed) ? { manifests: known ?? [] } : undefined;
  };
}

/** Why a deploy of a chart must not write over this live object. */
export function claimProblem(
  live: KubeObject,
  helm: HelmState,
  { adopt, takeOverHelm }: Pick<PlanOptions, 'adopt' | 'takeOverHelm'>,
): string | undefined {
  const claim = helmClaimOf(live);
  if (!claim) return undefined;
  if (isClaimedBy(live, helm)) {
    const cause = `it belongs to the Helm release "${helm.name}", whose records davit cannot read.`;
    const wayOut = 'Pass --take-over-helm, with an account that may list, get and delete its Secrets.';
    // Only a read-only preview gets this far with --take-over-helm.
    return helm.isUnknown && !takeOverHelm ? `${cause} ${wayOut}` : undefined;
  }
  const place = (claim.namespace ?? helm.namespace) === helm.namespace ? '' : ` of the namespace "${claim.namespace}"`;
  const cause = `it belongs to the Helm release "${claim.name}"${place}, and "helm uninstall" would delete it.`;
  return adopt ? undefined : `${cause} Check --release, or pass --adopt to take over this object alone.`;
}

function isClaimedBy(live: KubeObject, { name, namespace }: HelmState): boolean {
  const claim = helmClaimOf(live);
  return claim?.name === name && (claim.namespace ?? namespace) === namespace;
}

/**
 * The release's objects that the input does not have. They join the set before pruning, so that the guards treat them as
 * its own, now and in later deploys. The snapshot that is returned shows them as they will be by then.
 */
export function planHandOvers(snapshot: ClusterSnapshot, helm: HelmState | undefined) {
  const { inventory, owned, related } = snapshot;
  const handOvers: HandOver[] = [];
  const problems: Problem[] = [];
  if (!helm?.release || !inventory) return { snapshot, handOvers, problems };

  const members = new Set(membersOf(helm).map(refKey));
  const originOf = helmOrigins(helm);
  for (const { ref, type, lookup } of owned.recorded.filter(({ ref }) => members.has(refKey(ref)))) {
    if (lookup.state === 'unreadable') {
      const message = `the Helm release has it, but it could not be read, so it would be left behind: ${lookup.message}`;
      problems.push({ resource: ref, message });
    }
    if (!type || lookup.state !== 'found') continue;
    const live = lookup.object;
    const { [HELM_HOOK]: hook, [OWNING_INVENTORY]: owner } = live.metadata.annotations ?? {};
    const isReleases = helmClaimOf(live) ? isClaimedBy(live, helm) : hook !== undefined;
    const origin = isReleases && (owner || inventory.id) === inventory.id && originOf(live);
    if (origin) handOvers.push({ method: 'hand-over', type, live, origin, owner: inventory.id });
  }

  const after = new Map(
    handOvers.map(({ type, live, origin, owner }) => [
      live.metadata.uid,
      handedOver(live, origin, builtInSchema(type), owner),
    ]),
  );
  const update = (object: KubeObject) => after.get(object.metadata.uid) ?? object;
  const recorded = owned.recorded.map(({ lookup, ...rest }) => ({
    ...rest,
    lookup: lookup.state === 'found' ? { ...lookup, object: update(lookup.object) } : lookup,
  }));
  return {
    snapshot: {
      ...snapshot,
      owned: { ...owned, recorded },
      related: { ...related, objects: related.objects.map(update) },
    },
    handOvers,
    problems,
  };
}
