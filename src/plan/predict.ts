import { builtInSchema, clientSideTarget, migrateToClientSide } from '../apply/merge/client-side.js';
import { handedOver } from '../apply/merge/helm.js';
import { lastAppliedOf } from '../apply/merge/last-applied.js';
import { DEFAULT_MANAGER } from '../apply/merge/managers.js';
import { serverSideBody, serverSideTarget, takeoverOf } from '../apply/merge/server-side.js';
import type { KubeObject } from '../model/object.js';
import type { Write } from '../model/write.js';
import type { ResourceChange } from './change.js';

/** What an apply to a live object would store, without the server's defaults and admission. */
export function appliedLocally(write: Write, live: KubeObject, manager = DEFAULT_MANAGER): KubeObject | undefined {
  const schema = builtInSchema(write.type);
  if (write.method === 'server-side')
    return serverSideTarget(serverSideBody(write, schema), takeoverOf(write, live, manager)?.object ?? live, manager);
  if (write.method !== 'client-side') return undefined;
  const taken = write.fromHelm ? handedOver(live, write.fromHelm, schema) : live;
  return clientSideTarget(write, migrateToClientSide(write, taken, manager), lastAppliedOf(write.object), schema);
}

export function predictLocally({ action, write }: ResourceChange, manager?: string): KubeObject | undefined {
  return write.live && action === 'update' ? appliedLocally(write, write.live, manager) : undefined;
}
