// The record of what was last applied: kubectl's annotation, or the one that qbec left.
import { gunzipSync } from 'node:zlib';
import { isJsonObject, type JsonObject, parseJson } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { canonicalJson } from './canonical-json.js';
import { without } from './values.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const QBEC_LAST_APPLIED = 'qbec.io/last-applied';

const ANNOTATION_BYTES = 262_144;
/** Left free for stamps, and for what controllers add later. */
const SPARE_BYTES = 1024;
const LARGEST_QBEC_RECORD = 16 * 2 ** 20;

/** The annotation's value, byte for byte as kubectl writes it. */
export function lastAppliedOf(object: KubeObject): string {
  const declared = Object.entries(without(object.metadata.annotations ?? {}, LAST_APPLIED));
  const annotations = Object.fromEntries(declared.map(([key, value]) => [key, value ?? '']));
  return `${canonicalJson({ ...object, metadata: { ...object.metadata, annotations } })}\n`;
}

/** kubectl's record, else qbec's. Undefined if there is none, or if the one that counts is corrupt. */
export function readLastApplied(live: KubeObject): JsonObject | undefined {
  const { [LAST_APPLIED]: kubectl, [QBEC_LAST_APPLIED]: qbec } = live.metadata.annotations ?? {};
  try {
    const text = kubectl || (qbec && unzip(qbec));
    const manifest = text && parseJson(text);
    return isJsonObject(manifest) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

function unzip(base64: string): string {
  return gunzipSync(Buffer.from(base64, 'base64'), { maxOutputLength: LARGEST_QBEC_RECORD }).toString();
}

export function hasCorruptLastApplied(live: KubeObject): boolean {
  const annotations = live.metadata.annotations;
  return Boolean(annotations?.[LAST_APPLIED] || annotations?.[QBEC_LAST_APPLIED]) && !readLastApplied(live);
}

/** Whether the record fits beside the object's other annotations. */
export function fitsInLastApplied(object: KubeObject, live?: KubeObject): boolean {
  const all = { ...live?.metadata.annotations, ...object.metadata.annotations, [LAST_APPLIED]: lastAppliedOf(object) };
  const entries = Object.entries(without(all, QBEC_LAST_APPLIED));
  const bytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  return bytes + SPARE_BYTES <= ANNOTATION_BYTES;
}

/** The whole record where it fits. Otherwise one of the object's identity alone, which keeps it prunable. */
export function lastAppliedOrStub(object: KubeObject): string {
  if (fitsInLastApplied(object)) return lastAppliedOf(object);
  const { name, generateName, namespace } = object.metadata;
  return lastAppliedOf({
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, generateName, namespace },
  });
}

export { appliedServerSide } from './managers.js';
