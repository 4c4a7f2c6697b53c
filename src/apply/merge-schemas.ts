import type { Cluster } from '../kube/cluster.js';
import { DavitError, messageOf } from '../model/errors.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../model/resource-type.js';
import { builtInSchema } from './merge/client-side.js';
import type { MergeSchema } from './merge/merge-schema.js';
import { type MergeSchemas, parseMergeSchemas } from './merge/openapi.js';

/** Gives the merge keys of a kind that takes a strategic merge patch, from the table or the server's OpenAPI. */
export function mergeSchemaLoader(
  cluster: Cluster,
  signal: AbortSignal,
): (type: ResourceType) => Promise<MergeSchema | undefined> {
  const documents = new Map<string, Promise<MergeSchemas | undefined>>();

  async function fetchSchemas({ group, version }: ResourceType): Promise<MergeSchemas | undefined> {
    const path = `/openapi/v3/${group ? `apis/${group}` : 'api'}/${version}`;
    try {
      return parseMergeSchemas(await cluster.query(path, { signal }));
    } catch (cause) {
      signal.throwIfAborted();
      // An extension API server need not publish OpenAPI. kubectl then sends a JSON merge patch too.
      if (isCustomGroup(group)) return undefined;
      const message = `its merge keys could not be read from ${path}: ${messageOf(cause)}. Use --server-side.`;
      throw new DavitError(message, { cause });
    }
  }

  return async (type) => {
    const known = builtInSchema(type);
    if (known || (isCustomGroup(type.group) && !type.mayBeAggregated)) return known;
    const apiVersion = apiVersionOf(type);
    const document = documents.get(apiVersion) ?? fetchSchemas(type);
    documents.set(apiVersion, document);
    const [schemas, key] = [await document, `${apiVersion}/${type.kind}`];
    return isCustomGroup(type.group) && !schemas?.strategic.has(key) ? undefined : schemas?.kinds.get(key);
  };
}
