import { refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { permissionsOn } from '../permissions.js';
import type { Permission } from '../snapshot.js';
import { temporariesOf } from './stages.js';
import type { Canary } from './types.js';

/** Those for the expiry are left out, since the canary does without it. */
export function canaryPermissions({ copies, steps }: Canary): Permission[] {
  const temporaries = [...copies, ...steps.flatMap(temporariesOf)];
  return [
    ...temporaries.flatMap(({ type, object }) => permissionsOn(type, refOf(object), ['create', 'get', 'delete'])),
    ...(steps[0]?.twins ?? []).flatMap(({ type, object }) => [
      ...permissionsOn(type, refOf(object), steps.length > 1 ? ['patch'] : []),
      // Only the pods show a restart.
      ...[TYPES.pod, TYPES.replicaSet].flatMap((it) => permissionsOn(it, { ...refOf(object), name: '' }, ['list'])),
    ]),
  ];
}
