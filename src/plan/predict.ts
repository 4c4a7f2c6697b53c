import { builtInSchema, clientSideTarget, migrateToClientSide } from '../apply/merge/client-side.js';
import { lastAppliedOf } from '../apply/merge/last-applied.js';
import { DEFAULT_MANAGER } from '../apply/merge/managers.js';
import { serverSideBody, serverSideTarget, takeoverOf } from '../apply/merge/server-side.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceChange } from './change.js';

/** What an apply to a live object would store, without the server's defaults and admission. */
export function predictLocally({ action, write }: ResourceChange, manager = DEFAULT_MANAGER): KubeObject | undefined {
  const { live, method, type } = write;
  if (!live || action !== 'update') return undefined;
  const schema = builtInSchema(type);
  if (method === 'server-side')
    return serverSideTarget(serverSideBody(write, schema), takeoverOf(write, live, manager)?.object ?? live, manager);
  if (method !== 'client-side') return undefined;
  return clientSideTarget(write, migrateToClientSide(write, live, manager), lastAppliedOf(write.object), schema);
}
