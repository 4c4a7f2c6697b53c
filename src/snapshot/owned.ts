import { formatDuration } from '../model/duration.js';
import { type ObjectRef, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { isCustomGroup } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { formatSelector } from '../model/selector.js';
import { sleep } from '../model/time.js';
import { prunableTypes } from '../plan/candidates.js';
import type { Kinds } from '../plan/kinds.js';
import type { Listing, Lookup, OwnedSnapshot } from '../plan/snapshot.js';
import { discoverKinds } from './cluster-info.js';
import type { Reader } from './reader.js';

const CUSTOM_KIND_TIMEOUT_MS = 15_000;

/** Lists the metadata of every kind in the scope. */
export async function listEveryKind(reader: Reader, kinds: Kinds, scope: Scope): Promise<Listing[]> {
  const { namespace } = scope;
  const requests = prunableTypes(kinds, scope).map((type) => ({
    type,
    listing: reader.listMetadata(type, namespace, formatSelector(scope.selector)),
  }));
  // The server or webhook behind a custom kind may hang. The timeout starts once the built-in kinds have answered,
  // so that an outage of the whole API is waited out instead.
  const done = new AbortController();
  const builtIn = requests.filter(({ type }) => !isCustomGroup(type.group));
  const timeout = Promise.allSettled(builtIn.map(({ listing }) => listing))
    .then(() => sleep(CUSTOM_KIND_TIMEOUT_MS, done.signal))
    .catch(() => {});
  const message = `no answer within ${formatDuration(CUSTOM_KIND_TIMEOUT_MS)}`;
  const listings = requests.map(
    async ({ type, listing }): Promise<Listing> =>
      (await Promise.race([listing, timeout])) ?? { type, namespace, state: 'unreadable', forbidden: false, message },
  );
  return Promise.all(listings).finally(() => done.abort());
}

/** Reads the objects that an inventory or a release lists and the input no longer has. */
export async function readRecorded(
  reader: Reader,
  known: Kinds,
  refs: readonly ObjectRef[],
  resources: readonly Resource[],
): Promise<Omit<OwnedSnapshot, 'listings'>> {
  const declared = new Set(resources.map(({ ref }) => refKey(ref)));
  const dropped = refs.filter((ref) => !declared.has(refKey(ref)));
  // Removing an object from the inventory is final, so check that its kind was not added a moment ago.
  const kinds = dropped.every((ref) => known.find(ref)) ? known : await discoverKinds(reader);
  const typed = dropped.map((ref) => ({ ref, type: kinds.find(ref) }));
  const lookups = await reader.lookUp(typed.flatMap(({ ref, type }) => (type ? { ref, type } : [])));

  const isIn = (version: string, { group }: ObjectRef) => version.startsWith(`${group}/`);
  const unavailable = kinds.unavailable.filter((version) => dropped.some((ref) => isIn(version, ref)));
  const recorded = typed.map(({ ref, type }) => {
    const lookup: Lookup = lookups[refKey(ref)] ?? { state: 'absent' };
    if (lookup.state !== 'absent' || !unavailable.some((version) => isIn(version, ref))) return { ref, type, lookup };
    const message = 'its API server is not answering';
    return { ref, lookup: { state: 'unreadable', forbidden: false, message } satisfies Lookup };
  });
  return { recorded, unavailable };
}
