import { type KubeObject, refOf } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import type { ResourceType } from '../../model/resource-type.js';

/** Only the guards in this folder may import this. A test of the architecture enforces that. */
export function issuePermit(
  type: ResourceType,
  object: KubeObject,
  conditions: Pick<DeletePermit, 'resourceVersion' | 'propagation'> = {},
): DeletePermit {
  const { uid } = object.metadata;
  if (!uid) throw new Error('only a live object can be deleted');
  return { type, ref: refOf(object), uid, ...conditions } as DeletePermit;
}
