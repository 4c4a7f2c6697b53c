// Recognises what SOPS has encrypted.
import { dig, digString, isJsonObject, type Json } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import type { FieldError } from './string-fields.js';

const CIPHERTEXT_START = 'ENC[AES256_GCM,';
const CIPHERTEXT = /^ENC\[AES256_GCM,\S*\]\s*$/;
/** The start has 15 bytes, so its base64 is the same whatever follows. */
const ENCODED_START = Buffer.from(CIPHERTEXT_START).toString('base64');

const OPERATOR_SECRET =
  'a SopsSecret is for an operator to decrypt in the cluster, and davit deploys it neither encrypted nor decrypted. Encrypt a plain Secret instead, or apply this file with kubectl and deploy with --inventory, so that it is not pruned.';
const STILL_ENCRYPTED =
  'this is still encrypted with SOPS. davit decrypts a file only as sops wrote it, not after kustomize, a template, a chart or a parser. Pass the encrypted file itself with -f.';
const NO_METADATA =
  'this value is encrypted with SOPS, but the "sops" block that is needed to decrypt it is missing. Pass the file as sops wrote it, with -f, --bindings or --values.';

/** A quick test that every SOPS file passes. */
export function mayBeSops(text: string): boolean {
  return text.includes(CIPHERTEXT_START);
}

export function hasSopsBlock(document: Json): boolean {
  return dig(document, 'sops', 'mac') !== undefined;
}

export function isOperatorSecret(document: Json): boolean {
  return digString(document, 'kind') === 'SopsSecret';
}

/** Why a document that was not decrypted cannot be used, if it holds ciphertext. */
export function ciphertextError(document: Json): FieldError | undefined {
  if (hasSopsBlock(document))
    return isOperatorSecret(document) ? operatorSecretError() : { path: ['sops'], message: STILL_ENCRYPTED };
  const path = findCiphertext(document);
  return path && { path, message: NO_METADATA };
}

export function operatorSecretError(): FieldError {
  return { path: ['kind'], message: OPERATOR_SECRET };
}

/** Only a whole value counts, because a ConfigMap may hold an encrypted file for its application to decrypt. */
function findCiphertext(value: Json | undefined): FieldPath | undefined {
  if (typeof value === 'string') {
    // A template encodes a value for a Secret without knowing that it is encrypted.
    const text = value.startsWith(ENCODED_START) ? Buffer.from(value, 'base64').toString() : value;
    return CIPHERTEXT.test(text) ? [] : undefined;
  }
  const entries = Array.isArray(value) ? value.entries() : isJsonObject(value) ? Object.entries(value) : [];
  for (const [step, item] of entries) {
    const path = findCiphertext(item);
    if (path) return [step, ...path];
  }
  return undefined;
}
