import { uniqueBy } from '../../model/collections.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { liveOf } from '../change.js';
import type { Change, LiveObject } from '../plan.js';
import type { RelatedSnapshot } from '../snapshot.js';
import { buildGraph, type Graph } from './graph.js';

export interface LiveGraph extends Graph {
  objects: readonly KubeObject[];
  /** The object with all of its fields, if only its metadata was listed and the rest is known. */
  inFull(object: KubeObject): KubeObject;
}

/** The graph of all that was read of the cluster, with each object once. */
export function buildLiveGraph(
  related: RelatedSnapshot,
  changes: readonly Change[],
  candidates: readonly LiveObject[],
): LiveGraph {
  const read = [
    ...related.objects,
    ...candidates.map(({ object }) => object),
    ...changes.flatMap((change) => liveOf(change) ?? []),
    ...(related.owned ?? []),
    ...Object.values(related.contents ?? {}).flatMap((contents) => (contents === 'unknown' ? [] : contents)),
  ];
  const objects = uniqueBy(read, liveKeyOf);
  const byKey = new Map(objects.map((object) => [liveKeyOf(object), object]));
  return { ...buildGraph(objects), objects, inFull: (object) => byKey.get(liveKeyOf(object)) ?? object };
}

/** An alias has the UID of its original, and another kind or group. */
export function liveKeyOf(object: KubeObject): string {
  return `${groupKind(object)}/${object.metadata.uid}`;
}
