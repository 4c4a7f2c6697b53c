import { DavitError } from '../model/errors.js';
import { dig, isJsonObject, type Json } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Address, ListOptions } from './cluster.js';
import { hasStatus } from './errors.js';
import { readChunks } from './http/body.js';
import type { Client } from './http/client.js';
import type { HttpResponse } from './http/exchange.js';
import { parseList } from './list-parser.js';
import { collectionPath, objectPath, withQuery } from './paths.js';

type Selection = ListOptions & { signal: AbortSignal };

/** Pages are large because each costs a round trip, and one is never held in memory as a whole. */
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
    let read: Page;
    try {
      read = await client.read({ path, accept, signal }, (response) => readPage(response, type, selection));
    } catch (error) {
      if (!token || !hasStatus(error, 410)) throw error;
      // The continue token expired. Resuming from a newer snapshot could miss objects, so list again without paging.
      return listObjects(client, type, namespace, selection, false);
    }
    const { page, kept } = read;
    // A response that is not a list must never count as an empty list. Go serializes an empty list as null.
    const items = dig(page, 'items');
    if (items !== null && !Array.isArray(items)) throw notKubernetes(`a list of ${type.plural}`);
    for (const object of kept) objects.push(object);
    token = String(dig(page, 'metadata', 'continue') ?? '');
    if (!token) return { objects, resourceVersion: String(dig(page, 'metadata', 'resourceVersion') ?? '') };
  }
}

interface Page {
  /** The response, with its items taken out. */
  page: Json;
  kept: KubeObject[];
}

async function readPage(response: HttpResponse, type: ResourceType, { metadataOnly, keep }: Selection): Promise<Page> {
  const kept: KubeObject[] = [];
  const parser = parseList((item) => {
    const whole = toObject(type, item, metadataOnly);
    const object = keep ? keep(whole) : whole;
    if (object) kept.push(object);
  });
  await readChunks(response, parser.push);
  return { page: parser.end(), kept };
}
