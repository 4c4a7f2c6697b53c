import { fitsInRecord } from '../merge/record.js';
import { creationBody } from '../merge/replacement.js';
import type { KubeObject } from '../model/object.js';
import { type Attempt, updateOptions } from './attempt.js';

export function create(attempt: Attempt): Promise<KubeObject> {
  const { cluster, write, delegate } = attempt;
  const body = creationBody(write);
  if (delegate && fitsInRecord(write.object)) return delegate('create', body);
  return cluster.create(write.type, body, updateOptions(attempt));
}
