// The pods that the guards have to see. A namespace may have thousands that have ended, and few of those matter.
import { selectorCovering, UNFINISHED_PODS, withoutManagedFields } from '../kube/selection.js';
import { groupBy } from '../model/collections.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { namespaceNameOf } from '../plan/graph/aliases.js';
import { referencesOf } from '../plan/graph/references.js';
import { isCrd } from '../plan/kinds.js';
import type { Listing } from '../plan/snapshot.js';
import type { Reader } from './reader.js';

export interface Pods {
  listing: Listing;
  /** The metadata of the pods that the listing leaves out, which have ended. */
  omitted: readonly KubeObject[];
}

/** All pods of a namespace or, if they are many, those that have not ended. */
export async function listPods(reader: Reader, namespace: string): Promise<Pods> {
  const all = await reader.listUnlessCrowded(TYPES.pod, namespace);
  if (all) return { listing: all, omitted: [] };
  const [listing, metadata] = await Promise.all([
    reader.select(TYPES.pod, namespace, { fieldSelector: UNFINISHED_PODS }),
    reader.listMetadata(TYPES.pod, namespace),
  ]);
  if (listing.state === 'unreadable') return { listing, omitted: [] };
  if (metadata.state === 'unreadable') return { listing: metadata, omitted: [] };
  return { listing, omitted: missingFrom(listing.objects, metadata.objects) };
}

/**
 * Reads those omitted pods that would be deleted, or that hold a claim which would be. `known` has the other objects
 * that have been read, through which a deleted one may own a pod.
 */
export async function listEndedPods(
  reader: Reader,
  pods: readonly Pods[],
  deleted: readonly KubeObject[],
  known: readonly KubeObject[],
): Promise<Listing[]> {
  const incomplete = pods.filter(({ omitted }) => omitted.length > 0);
  if (incomplete.length === 0) return [];
  const going = mayGoWith(deleted, [...known, ...incomplete.flatMap(({ omitted }) => omitted)]);
  const uids = new Set(going.map(uidOf));

  const listings = incomplete.flatMap(({ listing: { namespace }, omitted }) => {
    const claims = going.filter(
      (it) => groupKind(it) === 'PersistentVolumeClaim' && it.metadata.namespace === namespace,
    );
    const involved = omitted.filter((pod) => uids.has(uidOf(pod)));
    if (claims.length === 0 && involved.length === 0) return [];
    const holdsClaim = (pod: KubeObject) =>
      referencesOf(pod).some(({ kind, name }) => claims.some((it) => it.kind === kind && it.metadata.name === name));
    const keep = (pod: KubeObject) =>
      uids.has(uidOf(pod)) ? pod : holdsClaim(pod) ? withoutManagedFields(pod) : undefined;
    const listAll = () => reader.select(TYPES.pod, namespace, { keep });
    const labelSelector = claims.length === 0 && selectorCovering(involved);
    if (!labelSelector) return listAll();
    // A pod that the selector misses may only have had its labels changed.
    return reader
      .select(TYPES.pod, namespace, { labelSelector, keep })
      .then((listing) =>
        listing.state === 'found' && missingFrom(listing.objects, involved).length > 0 ? listAll() : listing,
      );
  });
  return Promise.all(listings);
}

function missingFrom(listed: readonly KubeObject[], pods: readonly KubeObject[]): KubeObject[] {
  const uids = new Set(listed.map(uidOf));
  return pods.filter((pod) => !uids.has(uidOf(pod)));
}

/** At least all that the graph would show to be deleted. Building that for thousands of pods would take too long. */
function mayGoWith(deleted: readonly KubeObject[], objects: readonly KubeObject[]): KubeObject[] {
  if (deleted.some((object) => namespaceNameOf(object) || isCrd(object))) return [...deleted, ...objects];
  const owned = groupBy(
    objects.flatMap((object) => (object.metadata.ownerReferences ?? []).map(({ uid }) => ({ uid, object }))),
    ({ uid }) => uid,
  );
  // A token goes with its ServiceAccount.
  const going = new Set([...deleted, ...objects.filter((it) => it.kind === 'Secret' && referencesOf(it).length > 0)]);
  for (const owner of going) for (const { object } of owned.get(uidOf(owner) ?? '') ?? []) going.add(object);
  return [...going];
}

function uidOf({ metadata }: KubeObject): string | undefined {
  return metadata.uid;
}
