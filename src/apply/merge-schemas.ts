import type { Cluster } from '../kube/cluster.js';
import { DavitError, messageOf } from '../model/errors.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../model/resource-type.js';
import { builtInSchema } from './merge/client-side.js';
import type { MergeSchema } from './merge/merge-schema.js';
import { type MergeSchemas, parseMergeSchemas } from './merge/openapi.js';

/** Gives a kind's merge keys: from the table, or for a built-in kind that it lacks, from the server's OpenAPI. */
export function mergeSchemaLoader(
  cluster: Cluster,
  signal: AbortSignal,
): (type: ResourceType) => Promise<MergeSchema | undefined> {
  const documents = new Map<string, Promise<MergeSchemas>>();

  async function fetchSchemas({ group, version }: ResourceType): Promise<MergeSchemas> {
    const path = `/openapi/v3/${group ? `apis/${group}` : 'api'}/${version}`;
    try {
      return parseMergeSchemas(await cluster.query(path, { signal }));
    } catch (cause) {
      signal.throwIfAborted();
      const message = `its merge keys could not be read from ${path}: ${messageOf(cause)}. Use --server-side.`;
      throw new DavitError(message, { cause });
    }
  }

  return async (type) => {
    const known = builtInSchema(type);
    if (known || isCustomGroup(type.group)) return known;
    const apiVersion = apiVersionOf(type);
    const document = documents.get(apiVersion) ?? fetchSchemas(type);
    documents.set(apiVersion, document);
    return (await document).kinds.get(`${apiVersion}/${type.kind}`);
  };
}
