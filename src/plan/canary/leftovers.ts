import type { KubeObject } from '../../model/object.js';
import { CANARY_OF } from '../../model/stored-keys.js';
import { wasApplied } from '../candidates.js';

/** Whether a canary of this set made it. Someone who exports a twin and applies it has made that their own. */
export function isTemporaryOf(object: KubeObject, setId: string): boolean {
  return object.metadata.labels?.[CANARY_OF] === setId && !wasApplied(object);
}
