import { DavitError } from '../model/errors.js';
import { dig, isJsonObject, type Json } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Address, ListOptions } from './cluster.js';
import { hasStatus } from './errors.js';
import type { Client } from './http/client.js';
import { collectionPath, objectPath, withQuery } from './paths.js';

export type Selection = ListOptions & { signal: AbortSignal };

/** Pages are large because each costs a round trip, and the whole list is kept in memory anyway. */
const PAGE_SIZE = 2000;

/** Sets apiVersion and kind. Items of a built-in list have none, and metadata-only items have the wrong ones. */
export function toObject(type: ResourceType, item: Json | undefined, metadataOnly = false): KubeObject {
  if (!isJsonObject(item) || !isJsonObject(item.metadata)) throw notKubernetes(`a ${type.kind}`);
  const object = metadataOnly ? { metadata: item.metadata } : item;
  return { ...object, apiVersion: apiVersionOf(type), kind: type.kind } as KubeObject;
}

export function notKubernetes(expected: string): DavitError {
  return new DavitError(`The server's response is not ${expected}. Check that the kubeconfig names an API server.`);
}

/** An aggregated API server may not support metadata-only responses, so full objects are accepted too. */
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

/** Lists all pages of one consistent snapshot, and returns the resourceVersion to watch from. */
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
      // The continue token expired. Resuming from a newer snapshot could miss objects, so list again without paging.
      return listObjects(client, type, namespace, selection, false);
    }
    // A response that is not a list must never count as an empty list. Go serializes an empty list as null.
    const items = dig(page, 'items');
    if (items !== null && !Array.isArray(items)) throw notKubernetes(`a list of ${type.plural}`);
    for (const item of items ?? []) objects.push(toObject(type, item, metadataOnly));
    token = String(dig(page, 'metadata', 'continue') ?? '');
    if (!token) return { objects, resourceVersion: String(dig(page, 'metadata', 'resourceVersion') ?? '') };
  }
}
