import type { Cluster } from '../kube/cluster.js';
import { DavitError, messageOf } from '../model/errors.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../model/resource-type.js';
import { knownShape } from './merge/client-side.js';
import { type Shapes, shapesIn } from './merge/openapi.js';
import type { MergeSchema } from './merge/shape.js';

/** Gives a kind's merge keys: from the table, or for a built-in kind that it lacks, from the server's OpenAPI. */
export function shapeSource(
  cluster: Cluster,
  signal: AbortSignal,
): (type: ResourceType) => Promise<MergeSchema | undefined> {
  const documents = new Map<string, Promise<Shapes>>();

  async function fetchShapes({ group, version }: ResourceType): Promise<Shapes> {
    const path = `/openapi/v3/${group ? `apis/${group}` : 'api'}/${version}`;
    try {
      return shapesIn(await cluster.query(path, { signal }));
    } catch (cause) {
      signal.throwIfAborted();
      const message = `its merge keys could not be read from ${path}: ${messageOf(cause)}. Use --server-side.`;
      throw new DavitError(message, { cause });
    }
  }

  return async (type) => {
    const known = knownShape(type);
    if (known || isCustomGroup(type.group)) return known;
    const apiVersion = apiVersionOf(type);
    const document = documents.get(apiVersion) ?? fetchShapes(type);
    documents.set(apiVersion, document);
    return (await document).kinds.get(`${apiVersion}/${type.kind}`);
  };
}
