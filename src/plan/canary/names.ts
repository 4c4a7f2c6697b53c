import type { ObjectRef } from '../../model/object.js';
import { digest } from '../../model/scope.js';
import { generateName } from '../family.js';

const SUFFIX = '-canary';
const DIGEST_LENGTH = 6;
const SERVICE_LIMIT = 63;
/** A ReplicaSet's name, which may have 253 characters, adds a hash to it. */
const DEPLOYMENT_LIMIT = 242;
/** A Job's name has to fit a label, with room for the step and a random end. */
const STEM_LIMIT = 44;

/** `NAME-canary`. A name that is too long for that is cut, and gets a digest that keeps it apart from others. */
export function twinOf(ref: ObjectRef): ObjectRef {
  const room = (ref.kind === 'Service' ? SERVICE_LIMIT : DEPLOYMENT_LIMIT) - SUFFIX.length;
  const { name } = ref;
  const stem = name.length <= room ? name : `${cut(name, room - DIGEST_LENGTH - 1)}-${digest(name, DIGEST_LENGTH)}`;
  return { ...ref, name: stem + SUFFIX };
}

/** For an object that nothing outside the plan names. Its random end keeps it from meeting another, also in a cache. */
export function uniqueName(name: string, step?: number): string {
  return generateName(`${cut(name, STEM_LIMIT)}${SUFFIX}-${step ? `${step}-` : ''}`);
}

function cut(name: string, length: number): string {
  return name.slice(0, length).replace(/[.-]+$/, '');
}
