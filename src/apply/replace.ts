import type { KubeObject } from '../model/object.js';
import { type Attempt, updateOptions } from './attempt.js';
import { fitsInLastApplied } from './merge/last-applied.js';
import { replacementBody } from './merge/replacement.js';
import { without } from './merge/values.js';

export function replace(attempt: Attempt, live: KubeObject): Promise<KubeObject> {
  const { cluster, write, delegate } = attempt;
  const body = replacementBody(write, live);
  if (delegate && fitsInLastApplied(write.object)) {
    return delegate('replace', { ...body, metadata: without(body.metadata, 'resourceVersion') });
  }
  return cluster.replace(write.type, body, updateOptions(attempt));
}
