import { builtInSchema, clientSideTarget, migrateToClientSide } from '../apply/merge/client-side.js';
import { differences, namesOf, samePathIn } from '../apply/merge/differences.js';
import { handedOver } from '../apply/merge/helm.js';
import { lastAppliedOf } from '../apply/merge/last-applied.js';
import { DEFAULT_MANAGER } from '../apply/merge/managers.js';
import type { MergeSchema } from '../apply/merge/merge-schema.js';
import { isStoredAs } from '../apply/merge/normal-forms.js';
import { serverSideBody, serverSideTarget, takeoverOf } from '../apply/merge/server-side.js';
import { withoutPaths, withValue } from '../apply/merge/values.js';
import { dig } from '../model/json.js';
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

/** The same for a change, with the defaults that davit knows. */
export function predictLocally({ action, write }: ResourceChange, manager?: string): KubeObject | undefined {
  const { live, type } = write;
  if (!live || action !== 'update') return undefined;
  const [target, schema] = [appliedLocally(write, live, manager), builtInSchema(type)];
  return target && schema ? inStoredForm(target, live, schema) : target;
}

/** Where the server would store a field as it is live, such as `0.5` as `500m`, it takes the live one. */
function inStoredForm(target: KubeObject, live: KubeObject, schema: MergeSchema): KubeObject {
  const sent = differences(target, live, schema).map(({ path, value, other }) => ({ path, value, stored: other }));
  const omitted = differences(live, target, schema).flatMap(({ path: inLive, value, other }) => {
    const path = other === undefined && samePathIn(target, live, inLive, schema);
    return path ? { path, value: undefined, stored: value } : [];
  });
  return [...sent, ...omitted]
    .filter(({ path, value, stored }) =>
      isStoredAs(...namesOf(path), value, stored, dig(target, ...path.slice(0, -1)) ?? {}),
    )
    .reduce(
      (object, { path, stored }) =>
        stored === undefined ? withoutPaths(object, [path]) : withValue(object, path, stored),
      target,
    );
}
