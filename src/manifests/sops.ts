import { DavitError } from '../model/errors.js';
import { dig, digString, isJsonObject, type Json, type JsonObject, jsonEqual } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import type { SecretValue } from '../model/secrecy.js';
import { TextError } from '../model/source-text.js';
import { type Document, readDocuments } from '../model/yaml/documents.js';
import { ciphertextError, hasSopsBlock, isOperatorSecret, mayBeSops, operatorSecretError } from './ciphertext.js';
import type { SopsOptions } from './sops-program.js';
import type { FieldError } from './string-fields.js';

export interface Decrypted {
  text: string;
  /** The values that were encrypted. */
  secrets: SecretValue[];
  /** The documents of the plaintext, with the lines of the encrypted file. */
  documents: Document[];
}

const JOINED =
  'this document was not encrypted together with the rest, and SOPS decrypts only a whole file. Pass each file on its own, or edit the file with sops.';

/** Returns undefined if the text is not encrypted. Throws a DavitError, also for ciphertext with no `sops` block. */
export async function decryptIfSops(file: string, text: string, options: SopsOptions): Promise<Decrypted | undefined> {
  if (!mayBeSops(text)) return undefined;
  function refuse(documents: Document[], errorOf: (value: Json) => FieldError | false | undefined): void {
    for (const { value, lineOf } of documents) {
      const error = errorOf(value);
      if (error) throw new DavitError([{ file, line: lineOf(error.path), message: error.message }]);
    }
  }
  const operatorSecret = (value: Json) => isOperatorSecret(value) && operatorSecretError();

  const encrypted = parse(text, ({ line, message }) => new DavitError([{ file, line, message }]));
  const first = encrypted.find(({ value }) => hasSopsBlock(value));
  if (!first) {
    refuse(encrypted, ciphertextError);
    return undefined;
  }
  refuse(encrypted, operatorSecret);
  const macOf = (value: Json) => digString(value, 'sops', 'mac');
  refuse(encrypted, (value) => macOf(value) !== macOf(first.value) && { path: [], message: JOINED });

  const plaintext = await (await import('./sops-program.js')).runSops(file, text, options);
  const plain = parse(plaintext, ({ message }) => new DavitError([{ file, message: `once decrypted, ${message}` }]));
  const documents = plain.map(({ value }, index) => withLinesOf(encrypted[index] ?? first, value));
  // The kind may have been encrypted too.
  refuse(documents, operatorSecret);
  return {
    text: plaintext,
    secrets: plain.flatMap(({ value }, index) => secretsIn(value, encrypted[index]?.value)),
    // sops turns an empty document, as after a last "---", into an empty mapping.
    documents: documents.filter(({ value }) => !jsonEqual(value, {})),
  };
}

function parse(text: string, errorFor: (error: TextError) => DavitError): Document[] {
  return Array.from(readDocuments(text), (document) => {
    if (document instanceof TextError) throw errorFor(document);
    return document;
  });
}

function withLinesOf(encrypted: Document, value: Json): Document {
  function lineOf(path: FieldPath): number {
    const steps: (string | number)[] = [];
    for (const step of path) steps.push(encryptedStep(dig(encrypted.value, ...steps), step));
    return encrypted.lineOf(steps);
  }
  return { value, warnings: encrypted.warnings, lineOf };
}

/** sops stores a comment in a list as an item, which shifts the items after it. */
function encryptedStep(parent: Json | undefined, step: string | number): string | number {
  if (typeof step === 'string' || !Array.isArray(parent)) return step;
  let remaining = step;
  return parent.findIndex(
    (item) => !(typeof item === 'string' && item.endsWith(',type:comment]')) && remaining-- === 0,
  );
}

function secretsIn(plain: Json | undefined, encrypted: Json | undefined, key?: string): SecretValue[] {
  if (plain === undefined || plain === null || plain === encrypted) return [];
  if (typeof plain !== 'object') return [{ value: String(plain), key }];
  const at = (step: string | number) => dig(encrypted, encryptedStep(encrypted, step));
  if (Array.isArray(plain)) return plain.flatMap((item, index) => secretsIn(item, at(index), key));
  return Object.entries(withoutIdentity(plain)).flatMap(([name, item]) => secretsIn(item, at(name), name));
}

/** Every message names its object, so masking these would hide nothing. */
function withoutIdentity(value: JsonObject): JsonObject {
  const { apiVersion, kind, metadata, ...rest } = value;
  if (!apiVersion || !kind) return value;
  return { ...rest, metadata: isJsonObject(metadata) ? { ...metadata, name: null, namespace: null } : metadata };
}
