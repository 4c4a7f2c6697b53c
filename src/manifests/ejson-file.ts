import { dig, digString, isJsonObject } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import type { Document } from '../model/yaml/documents.js';
import type { Findings } from './options.js';

/** A structurally valid EJSON file, still encrypted. */
export interface EjsonFile {
  file: string;
  publicKey: string;
  secrets: { name: string; type: string; data: Record<string, string> }[];
  lineOf(path: FieldPath): number;
}

/** The sender's public key, the nonce and the box, each in base64. */
export const ENCRYPTED = /^EJ\[1:([\w+/]{43}=):([\w+/]{32}):([\w+/]+={0,2})\]$/;

/**
 * Validates everything that does not need the private key. Returns nothing if the file is invalid or has no secrets.
 */
export function readEjson({ value, lineOf }: Document, file: string, { problems, notices }: Findings): EjsonFile[] {
  const known = problems.length;
  const report = (path: FieldPath, message: string) => problems.push({ file, line: lineOf(path), message });

  const entries = dig(value, 'kubernetes_secrets');
  if (entries === undefined || entries === null) {
    notices.push({ file, message: 'this file has no "kubernetes_secrets", so it defines no Secrets.' });
    return [];
  }
  const publicKey = digString(value, '_public_key') ?? '';
  if (!/^[\da-f]{64}$/i.test(publicKey))
    report(['_public_key'], '"_public_key" must be 64 hex digits, as from "ejson keygen".');
  if (!isJsonObject(entries)) {
    report(['kubernetes_secrets'], '"kubernetes_secrets" must map the name of each Secret to its "_type" and "data".');
    return [];
  }

  const secrets = Object.entries(entries).map(([name, entry]) => {
    const at = (...path: string[]) => ['kubernetes_secrets', name, ...path];
    const type = digString(entry, '_type') ?? '';
    const data = dig(entry, 'data');
    if (!name) report(at(), 'a Secret needs a name.');
    if (!type) report(at('_type'), `Secret "${name}" needs a "_type", such as "Opaque".`);
    if (!isJsonObject(data)) report(at('data'), `Secret "${name}" needs "data", a map of names to strings.`);
    for (const [key, item] of isJsonObject(data) ? Object.entries(data) : []) {
      const refuse = (cause: string) => report(at('data', key), `"${key}" of Secret "${name}" ${cause}`);
      if (typeof item !== 'string') refuse('must be a string. Put it in quotes.');
      else if (key.startsWith('_')) continue;
      else if (!ENCRYPTED.test(item)) refuse('is not encrypted, or is truncated. Run "ejson encrypt" on the file.');
      else if (dig(data, `_${key}`) !== undefined) refuse(`is also set as "_${key}". Remove one of them.`);
    }
    return { name, type, data: data as Record<string, string> };
  });
  return problems.length > known || secrets.length === 0 ? [] : [{ file, publicKey, secrets, lineOf }];
}
