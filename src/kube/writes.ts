import type { Json } from '../model/json.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Cluster, PatchType, WriteOptions } from './cluster.js';
import { hasStatus } from './errors.js';
import type { Call, Client } from './http/client.js';
import { createWriteLimit } from './http/write-limit.js';
import { getObject, toObject } from './objects.js';
import { collectionPath, objectPath, withQuery } from './paths.js';

const PATCH_TYPES: Record<PatchType, string> = {
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};

export function createWrites(
  client: Client,
  concurrency: number,
  signalOf: (options: WriteOptions) => AbortSignal,
): Pick<Cluster, 'create' | 'replace' | 'patch' | 'delete' | 'guardWrites'> {
  const limit = createWriteLimit(concurrency);
  let guard: Call['beforeAttempt'];

  function send(call: Omit<Call, 'signal'>, options: WriteOptions): Promise<Json> {
    const signal = signalOf(options);
    if (options.urgent) return client.json({ ...call, signal, urgent: true });
    const beforeAttempt = options.dryRun ? undefined : guard;
    return limit.run(signal, (onThrottle) => client.json({ ...call, signal, onThrottle, beforeAttempt }));
  }

  async function write(type: ResourceType, call: Omit<Call, 'signal'>, options: WriteOptions) {
    const { dryRun, fieldManager = 'davit' } = options;
    const force = call.contentType === PATCH_TYPES.apply && options.force;
    const path = withQuery(call.path, { dryRun: dryRun && 'All', fieldManager, fieldValidation: 'Strict', force });
    return toObject(type, await send({ ...call, path, once: !dryRun }, options));
  }

  return {
    guardWrites(given) {
      guard = given;
    },
    async create(type, body, options = {}) {
      return write(type, { method: 'POST', path: collectionPath(type, body.metadata.namespace ?? ''), body }, options);
    },
    async replace(type, body, options = {}) {
      const { namespace = '', name = '' } = body.metadata;
      return write(type, { method: 'PUT', path: objectPath(type, { namespace, name }), body }, options);
    },
    async patch(type, address, as, body, options = {}) {
      const path = objectPath(type, address);
      return write(type, { method: 'PATCH', path, contentType: PATCH_TYPES[as], body }, options);
    },
    async delete(type, address, options) {
      const { uid, resourceVersion, propagation = 'Background', dryRun } = options;
      // The server reads DeleteOptions only from the body. The query parameter just marks a dry run in access logs.
      const path = withQuery(objectPath(type, address), { dryRun: dryRun && 'All' });
      const body = {
        apiVersion: 'v1',
        kind: 'DeleteOptions',
        preconditions: { uid, resourceVersion },
        propagationPolicy: propagation,
        dryRun: dryRun ? ['All'] : undefined,
      };
      try {
        await send({ method: 'DELETE', path, body }, options);
      } catch (error) {
        if (hasStatus(error, 404)) return;
        if (!hasStatus(error, 409)) throw error;
        if (/UID in (the )?precondition/.test(error.message)) return;
        // An earlier attempt whose response was lost may have changed the resourceVersion by starting the deletion.
        const live = await getObject(client, type, address, signalOf(options)).catch((cause) => {
          throw hasStatus(cause, 403) ? error : cause;
        });
        if (live?.metadata.uid === uid && !live.metadata.deletionTimestamp) throw error;
      }
    },
  };
}
