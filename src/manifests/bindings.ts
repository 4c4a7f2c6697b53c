import { readFile } from 'node:fs/promises';
import { DavitError, type Problem } from '../model/errors.js';
import { isJsonObject, type Json, type JsonObject, mergeInto, parseJson, setField } from '../model/json.js';
import type { SecretValue } from '../model/secrecy.js';
import { decodeText, TextError } from '../model/source-text.js';
import { type Document, readDocument } from '../model/yaml/documents.js';
import { plainValue } from '../model/yaml/scalar.js';
import { splitDocuments } from '../model/yaml/split.js';
import { fileProblem } from './files.js';
import type { InputOptions } from './options.js';
import { decryptIfSops } from './sops.js';

const CSV_FIELD = /[ \t]*"((?:[^"]|"")*)"[ \t]*(?:,|$)|(?![ \t]*")([^,]*)(?:,|$)/gy;
const ONE_DOCUMENT = 'a bindings file must contain one document. Remove the "---" above.';

/** Parses `--bindings` items (`@file`, a JSON object or `k=v,k=v`), or mappings, and deep-merges them from left to right. */
export async function parseBindings(
  items: readonly (string | JsonObject)[],
  options: Pick<InputOptions, 'env'> = {},
): Promise<Pick<InputOptions, 'bindings' | 'bindingSecrets'>> {
  const bindings: JsonObject = {};
  const secrets: SecretValue[] = [];
  const problems: Problem[] = [];
  for (const [index, item] of items.entries()) {
    if (typeof item !== 'string') {
      mergeInto(bindings, structuredClone(item));
      continue;
    }
    const file = item.startsWith('@') ? item.slice(1) : undefined;
    try {
      mergeInto(bindings, file === undefined ? fromText(item) : await fromFile(file, options, secrets));
    } catch (error) {
      if (error instanceof DavitError) problems.push(...error.problems);
      // An item is identified by its position, because it may contain a password.
      else if (file === undefined)
        problems.push({ message: `item ${index + 1} of --bindings ${(error as Error).message}` });
      else problems.push(fileProblem(file, error));
    }
  }
  if (problems.length > 0) throw new DavitError(problems);
  return { bindings, ...(secrets.length > 0 && { bindingSecrets: secrets }) };
}

function fromText(item: string): JsonObject {
  if (/^\s*[{[]/.test(item)) {
    const value = tryJson(item);
    if (isJsonObject(value)) return value;
    throw new Error(`is not a JSON object. Check the shell's quoting, as in '{"replicas": 2}'.`);
  }
  const pairs: JsonObject = {};
  let read = 0;
  for (const [whole, quoted, bare = ''] of item.matchAll(CSV_FIELD)) {
    read += whole.length;
    const field = quoted?.replaceAll('""', '"') ?? bare;
    if (field.trim() === '') continue;
    const key = field.slice(0, Math.max(0, field.indexOf('='))).trim();
    if (!key)
      throw new Error(`is not key=value, a JSON object or @file. Put a pair with a comma in quotes: '"k=a,b"'.`);
    setField(pairs, key, field.slice(field.indexOf('=') + 1));
  }
  if (read < item.length) throw new Error('has a quote that does not close at the end of its pair.');
  return pairs;
}

function tryJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Adds the values that were encrypted to `secrets`. */
async function fromFile(file: string, options: Pick<InputOptions, 'env'>, secrets: SecretValue[]): Promise<JsonObject> {
  if (!/\.(json|ya?ml)$/i.test(file)) throw new Error('a bindings file must be .json, .yaml or .yml.');
  const text = decodeText(await readFile(file));
  const decrypted = await decryptIfSops(file, text, options);
  for (const secret of decrypted?.secrets ?? []) secrets.push(secret);
  const value = decrypted ? onlyValue(decrypted.documents) : (tryJson(text) ?? fromYaml(text));
  if (!isJsonObject(value)) throw new Error('a bindings file must map names to values.');
  return value;
}

// Variables never pass through kubectl, so `n` may be a name, and a commit such as 1234e56 stays a string.
export const BINDINGS_DIALECT = {
  plainKey: (text: string) => text,
  plainValue: (text: string) => (/^([yn]|\d+e\d+|0\d*[89]\d*)$/i.test(text) ? text : plainValue(text)),
};

function fromYaml(text: string): Json {
  const [chunk, second] = splitDocuments(text);
  if (second) throw new TextError(ONE_DOCUMENT, second.line);
  return chunk ? readDocument(chunk, BINDINGS_DIALECT).value : {};
}

function onlyValue([first, second]: Document[]): Json {
  if (second) throw new TextError(ONE_DOCUMENT, second.lineOf([]));
  return first?.value ?? {};
}
