import type { KubeObject } from '../model/object.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import { type Attempt, addressOf, updateOptions } from './attempt.js';
import { handedOver } from './merge/helm.js';
import { fitsInLastApplied } from './merge/last-applied.js';
import { newOwnerOf } from './merge/needs-write.js';
import { mergePatch } from './merge/patch.js';
import { creationBody } from './merge/replacement.js';

export function create(attempt: Attempt): Promise<KubeObject> {
  const { cluster, write, delegate } = attempt;
  const body = creationBody(write);
  if (delegate && fitsInLastApplied(write.object)) return delegate('create', body);
  return cluster.create(write.type, body, updateOptions(attempt));
}

export function adopt(attempt: Attempt): Promise<KubeObject> {
  const { cluster, write } = attempt;
  const { live, fromHelm } = write;
  const patch =
    live && fromHelm
      ? mergePatch(live, handedOver(live, fromHelm, attempt.schema, newOwnerOf(write) ?? ''))
      : { metadata: { annotations: { [OWNING_INVENTORY]: newOwnerOf(write) } } };
  return cluster.patch(write.type, addressOf(write), 'merge', patch, updateOptions(attempt));
}
