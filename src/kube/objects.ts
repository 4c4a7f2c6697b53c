import { DavitError } from '../model/errors.js';
import { dig, isJsonObject, type Json } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Address, ListOptions } from './cluster.js';
import { hasStatus } from './errors.js';
import type { Client } from './http/client.js';
import { collectionPath, objectPath, withQuery } from './paths.js';

export type Selection = ListOptions & { signal: AbortSignal };

/** Each page is a round trip, and a list is held whole in any case. */
const PAGE_SIZE = 2000;

/** Items of a built-in list have no kind, and metadata-only ones have the wrong one. */
export function toObject(type: ResourceType, item: Json | undefined, metadataOnly = false): KubeObject {
  if (!isJsonObject(item) || !isJsonObject(item.metadata)) throw notKubernetes(`a ${type.kind}`);
  const object = metadataOnly ? { metadata: item.metadata } : item;
  return { ...object, apiVersion: apiVersionOf(type), kind: type.kind } as KubeObject;
}

export function notKubernetes(expected: string): DavitError {
  return new DavitError(`The server's answer is not ${expected}. Check that the kubeconfig names an API server.`);
}

/** An aggregated server may not offer metadata alone, so whole objects are acceptable too. */
export function acceptMetadata(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
}

export async function getObject(client: Client, type: ResourceType, address: Address, signal: AbortSignal) {
  try {
    return toObject(type, await client.json({ path: objectPath(type, address), signal }));
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** Every page of one snapshot, and the version from which to watch it. */
export async function listObjects(
  client: Client,
  type: ResourceType,
  namespace: string,
  selection: Selection,
  limit: number | false = selection.pageSize ?? PAGE_SIZE,
): Promise<{ objects: KubeObject[]; resourceVersion: string }> {
  const { labelSelector, fieldSelector, metadataOnly, signal } = selection;
  const accept = metadataOnly ? acceptMetadata('PartialObjectMetadataList') : undefined;
  const objects: KubeObject[] = [];
  for (let token = ''; ; ) {
    const path = withQuery(collectionPath(type, namespace), { labelSelector, fieldSelector, limit, continue: token });
    let page: Json;
    try {
      page = await client.json({ path, accept, signal });
    } catch (error) {
      if (!token || !hasStatus(error, 410)) throw error;
      // The snapshot is gone. Going on from a newer one could miss objects, and a list without pages cannot expire.
      return listObjects(client, type, namespace, selection, false);
    }
    // An answer that is no list must never pass for an empty one. Go writes an empty one as null.
    const items = dig(page, 'items');
    if (items !== null && !Array.isArray(items)) throw notKubernetes(`a list of ${type.plural}`);
    for (const item of items ?? []) objects.push(toObject(type, item, metadataOnly));
    token = String(dig(page, 'metadata', 'continue') ?? '');
    if (!token) return { objects, resourceVersion: String(dig(page, 'metadata', 'resourceVersion') ?? '') };
  }
}
