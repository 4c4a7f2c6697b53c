import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { DavitError } from '../../model/errors.js';
import { dig, type Json, type JsonObject } from '../../model/json.js';
import { decodeText, TextError } from '../../model/source-text.js';

/** One named cluster, user or context of a kubeconfig. */
export interface KubeconfigEntry {
  /** How messages name the entry, such as `user "ci"`. */
  label: string;
  file: string;
  line?: number;
  fields: JsonObject;
}

export function invalid({ label, file, line }: KubeconfigEntry, message: string): DavitError {
  return new DavitError([{ file, line, message: `${label}: ${message}` }]);
}

/** An empty string counts as unset, as it does for kubectl. */
export function textOf(value: Json | undefined, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return found === undefined || typeof found === 'object' || found === '' ? undefined : String(found);
}

export function textsOf(value: Json | undefined, ...path: string[]): string[] {
  return [dig(value, ...path) ?? []].flat().map(String);
}

export function flagOf(value: Json | undefined, ...path: string[]): boolean {
  return /^(true|yes|y|on)$/i.test(textOf(value, ...path) ?? '');
}

/** A relative path is resolved against the kubeconfig file that contains it. */
export function pathOf(entry: KubeconfigEntry, path: string): string {
  return resolve(dirname(entry.file), path);
}

export function readFileField(entry: KubeconfigEntry, field: string, decode = decodeText): string | undefined {
  const path = textOf(entry.fields, field);
  try {
    return path && decode(readFileSync(pathOf(entry, path)));
  } catch (error) {
    if (error instanceof TextError) throw invalid(entry, `the file that ${field} names is not text. Save it as UTF-8.`);
    // The value is not shown, since it may be a key or a token that was pasted in place of its path.
    throw invalid(entry, `the file that ${field} names cannot be read (${codeOf(error)}). Check its path.`);
  }
}

/** Reads PEM text from `<field>-data`, or from the file that `<field>` names. */
export function readPem(entry: KubeconfigEntry, field: string): string | undefined {
  const data = textOf(entry.fields, `${field}-data`);
  if (data && textOf(entry.fields, field)) throw invalid(entry, `it has both ${field} and ${field}-data. Remove one.`);
  // The text around a PEM block is ignored, so it may be in any encoding.
  const pem = data ? Buffer.from(data, 'base64').toString() : readFileField(entry, field, legacyHookDecode);
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw invalid(entry, data ? `${field}-data must be PEM text in base64.` : `${field} must name a PEM file.`);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
