// What a preview with read access only has to leave open.
import type { NotCompared } from '../model/events.js';
import { groupKind, type ObjectRef, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import type { PlanOptions } from './options.js';
import type { OwnedSnapshot, ResourceSnapshot } from './snapshot.js';

/** Splits off the resources that the account may not read, or whose values it cannot decrypt. */
export function splitUncompared(
  resources: readonly Resource[],
  { live }: Pick<ResourceSnapshot, 'live'>,
  { isReadOnly }: Pick<PlanOptions, 'isReadOnly'>,
) {
  const isUncompared = ({ ref, manifest }: Resource) => {
    const lookup = live[refKey(ref)];
    return isReadOnly && (manifest.isEncrypted || (lookup?.state === 'unreadable' && lookup.forbidden));
  };
  return { compared: resources.filter((it) => !isUncompared(it)), uncompared: resources.filter(isUncompared) };
}

/** Undefined if the plan is whole. */
export function notComparedIn(
  { uncompared, filtered }: { uncompared: readonly Resource[]; filtered: readonly ObjectRef[] },
  { listings, recorded }: OwnedSnapshot,
  { isReadOnly, prune, scope, helm }: PlanOptions,
): NotCompared | undefined {
  if (!isReadOnly) return undefined;
  const stays = new Set(filtered.map(refKey));
  const left = recorded.flatMap(({ ref, lookup }): ObjectRef[] =>
    prune && lookup.state === 'unreadable' && !stays.has(refKey(ref)) ? [ref] : [],
  );
  const objects = [...uncompared.map(({ ref }) => ref), ...left];
  const unlisted = scope.inventory ? [] : listings.filter(({ state }) => state === 'unreadable');
  const kinds = unlisted.map(({ type }) => groupKind(type)).sort();
  if (objects.length + kinds.length === 0 && !helm?.isUnknown) return undefined;
  return { objects, kinds, ...(helm?.isUnknown && { helmRelease: helm.name }) };
}
