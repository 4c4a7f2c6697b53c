import { builtInSchema, clientSideTarget } from '../../../src/apply/merge/client-side.js';
import { extraFields } from '../../../src/apply/merge/differences.js';
import { lastAppliedOf } from '../../../src/apply/merge/last-applied.js';
import { typeFor } from '../../support/planning.js';

/** The names of the live fields that a client-side apply removes. */
export function removed(live, object, previous) {
  const type = typeFor(object);
  const annotations = previous && { 'kubectl.kubernetes.io/last-applied-configuration': lastAppliedOf(previous) };
  const start = { ...live, metadata: { ...live.metadata, annotations } };
  const write = { type, object, name: object.metadata.name, method: 'client-side' };
  const target = clientSideTarget(write, start, lastAppliedOf(object), builtInSchema(type));
  return extraFields(live, target, builtInSchema(type)).map((path) => path.at(-1));
}
