import { isJsonObject, type JsonObject } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { type Attempt, addressOf, updateOptions } from './attempt.js';
import { create } from './create.js';
import { clientSideTarget, migrateToClientSide, needsOwnMerge } from './merge/client-side.js';
import { declaredObject, withTemplateStamps } from './merge/declared.js';
import { handedOver } from './merge/helm.js';
import { hasCorruptLastApplied, lastAppliedOf, QBEC_LAST_APPLIED } from './merge/last-applied.js';
import { mergePatch, strategicPatch } from './merge/patch.js';
import { isEmpty } from './merge/values.js';

export async function applyClientSide(attempt: Attempt): Promise<KubeObject> {
  const { cluster, write, schema, delegate } = attempt;
  const { live } = write;
  if (!live) return delegate ? delegate('apply', asWritten(attempt)) : create(attempt);

  const taken = write.fromHelm ? handedOver(live, write.fromHelm, schema) : live;
  const start = migrateToClientSide(write, taken, attempt.fieldManager);
  const lastApplied = lastAppliedOf(write.object);
  if (delegate && start === live && kubectlCanApply(live) && !needsOwnMerge(write, live, lastApplied, schema)) {
    return delegate('apply', asWritten(attempt));
  }

  const target = clientSideTarget(write, start, lastApplied, schema);
  const strategic = schema && start === live ? strategicPatch(live, target, declaredObject(write), schema) : undefined;
  const patch = strategic ?? mergePatch(live, target);
  if (isEmpty(patch)) return live;

  // After a fresh read, a patch of only our own values has no precondition, or a busy controller could starve it.
  const holdsForeignValues = start !== live || (schema && !strategic);
  const guarded = !attempt.dryRun && (!attempt.fresh || holdsForeignValues);
  const body = guarded ? guardedBy(live, patch) : patch;
  return cluster.patch(write.type, addressOf(write), strategic ? 'strategic' : 'merge', body, updateOptions(attempt));
}

/** Adds a precondition, so that the patch fails with a conflict if the object has changed since it was read. */
export function guardedBy({ metadata: { resourceVersion } }: KubeObject, patch: JsonObject): JsonObject {
  return { ...patch, metadata: { ...(isJsonObject(patch.metadata) && patch.metadata), resourceVersion } };
}

/** kubectl ignores qbec's last-applied annotation, so it would keep dropped fields, and it fails on a corrupt one. */
function kubectlCanApply(live: KubeObject): boolean {
  return live.metadata.annotations?.[QBEC_LAST_APPLIED] === undefined && !hasCorruptLastApplied(live);
}

/** The manifest itself, so that kubectl records and merges what it would have without davit. */
function asWritten({ write }: Attempt): KubeObject {
  return withTemplateStamps({ ...write.object, metadata: declaredObject(write).metadata }, write);
}
