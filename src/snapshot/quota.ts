import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { HISTORY_OF, isHistoryRecord } from '../model/stored-keys.js';
import { foundIn } from '../plan/snapshot.js';
import { createReader, type ReadContext } from './reader.js';

/** The release history's objects of this kind, oldest first. None, if deleting all of them would not be enough. */
export async function recordsInTheWay(
  context: ReadContext,
  type: ResourceType,
  namespace: string,
  needed: number,
): Promise<KubeObject[]> {
  if (needed === 0) return [];
  const records = foundIn([await createReader(context).listMetadata(type, namespace, HISTORY_OF)]);
  // Timestamps have whole seconds.
  const ageOf = ({ metadata }: KubeObject) => `${metadata.creationTimestamp} ${metadata.resourceVersion?.padStart(20)}`;
  const sorted = records
    .map(({ object }) => object)
    .filter(isHistoryRecord)
    .sort((a, b) => (ageOf(a) < ageOf(b) ? -1 : 1));
  return sorted.length < needed ? [] : sorted;
}
