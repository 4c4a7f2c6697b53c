// The last-applied annotation: kubectl's, or the one that qbec wrote.
import { gunzipSync } from 'node:zlib';
import { isJsonObject, type JsonObject, parseJson, stringifyJson } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { canonicalJson } from './canonical-json.js';
import { without } from './values.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const QBEC_LAST_APPLIED = 'qbec.io/last-applied';

const MAX_ANNOTATION_BYTES = 262_144;
/** Reserved for davit's own annotations, and for those that controllers add later. */
const RESERVED_BYTES = 1024;
const MAX_QBEC_BYTES = 16 * 2 ** 20;

/** The annotation's value, byte for byte as kubectl writes it. */
export function lastAppliedOf(object: KubeObject): string {
  const declared = Object.entries(without(object.metadata.annotations ?? {}, LAST_APPLIED));
  const annotations = Object.fromEntries(declared.map(([key, value]) => [key, value ?? '']));
  return `${canonicalJson({ ...object, metadata: { ...object.metadata, annotations } })}\n`;
}

/** Parses kubectl's last-applied annotation, or else qbec's. Returns undefined if it is missing or corrupt. */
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
  return gunzipSync(Buffer.from(base64, 'base64'), { maxOutputLength: MAX_QBEC_BYTES }).toString();
}

export function hasCorruptLastApplied(live: KubeObject): boolean {
  const annotations = live.metadata.annotations;
  return Boolean(annotations?.[LAST_APPLIED] || annotations?.[QBEC_LAST_APPLIED]) && !readLastApplied(live);
}

/** Whether last-applied fits within the size limit, together with the object's other annotations. */
export function fitsInLastApplied(object: KubeObject, live?: KubeObject): boolean {
  // Measuring is slow, and few objects come near the limit. No character takes more than six bytes once it is escaped.
  if (6 * stringifyJson([object, live?.metadata.annotations]).length < MAX_ANNOTATION_BYTES / 4) return true;
  const all = { ...live?.metadata.annotations, ...object.metadata.annotations, [LAST_APPLIED]: lastAppliedOf(object) };
  const entries = Object.entries(without(all, QBEC_LAST_APPLIED));
  const bytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  return bytes + RESERVED_BYTES <= MAX_ANNOTATION_BYTES;
}

/**
 * The full last-applied value if it fits. Otherwise a stub with only the object's identity, which keeps it prunable.
 */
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
