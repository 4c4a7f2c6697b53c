import type { KubeObject } from '../model/object.js';
import { type Attempt, updateOptions } from './attempt.js';
import { fitsInRecord } from './merge/record.js';
import { replacementBody } from './merge/replacement.js';
import { without } from './merge/values.js';

export function replace(attempt: Attempt, live: KubeObject): Promise<KubeObject> {
  const { cluster, write, delegate } = attempt;
  const body = replacementBody(write, live);
  if (delegate && fitsInRecord(write.object)) {
    return delegate('replace', { ...body, metadata: without(body.metadata, 'resourceVersion') });
  }
  return cluster.replace(write.type, body, updateOptions(attempt));
}
