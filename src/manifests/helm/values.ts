// Reads values files. helm gets them merged, on its standard input, because a pipe can be read only once and what SOPS
// decrypts must not reach the disk.
import { statSync } from 'node:fs';
import { DavitError, type Problem } from '../../model/errors.js';
import { isJsonObject, type Json, type JsonObject, mergeInto, stringifyJson } from '../../model/json.js';
import { type SecretValue, urlPasswordIn } from '../../model/secrecy.js';
import { decodeText, TextError } from '../../model/source-text.js';
import { readDocuments } from '../../model/yaml/documents.js';
import { HELM_DIALECT } from '../../model/yaml/values.js';
import { fileProblem } from '../files.js';
import { MAX_BYTES, TOO_LARGE } from '../limits.js';
import { decryptIfSops } from '../sops.js';
import { readBytes, STDIN } from '../sources.js';
import type { ChartOptions } from './options.js';

export interface Values {
  /** The merged files, as JSON that is also valid YAML. */
  text: string;
  /** Every value of the files and the flags. */
  given: SecretValue[];
  /** Those that SOPS decrypted, or whose key says that they are credentials. */
  secrets: SecretValue[];
}

/** Narrower than for a Secret's keys: charts have `existingSecret`, `secretKey` and `topologyKey`, which hold names. */
const CREDENTIAL =
  /(password|passwd|passphrase|token|(api|access|private)[-_]?key|(client|app|jwt|session|cookie|webhook)[-_]?secret)$/i;

export async function readValues(options: ChartOptions): Promise<Values> {
  const merged: JsonObject = {};
  const given = [...(options.set ?? []), ...(options.setString ?? [])].flatMap(valuesInFlag);
  const decrypted: SecretValue[] = [];
  const problems: Problem[] = [];
  for (const path of options.values ?? []) {
    try {
      const { documents, secrets } = await readFile(path, options);
      for (const document of documents) mergeInto(merged, document);
      decrypted.push(...secrets);
    } catch (error) {
      options.signal?.throwIfAborted();
      problems.push(...(error instanceof DavitError ? error.problems : [fileProblem(nameOf(path), error)]));
    }
  }
  if (problems.length > 0) throw new DavitError(problems);

  const all = [...given, ...leavesOf(merged)];
  // YAML forbids these characters, or takes them for line breaks.
  const text = stringifyJson(merged).replace(
    /[\x7F-\x9F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return {
    text,
    given: all,
    secrets: [...decrypted, ...all.filter(({ key = '', value }) => CREDENTIAL.test(key) || urlPasswordIn(value))],
  };
}

async function readFile(path: string, options: ChartOptions) {
  if (/^\w[\w+]*:\/\//.test(path))
    throw new DavitError('--values does not accept URLs. Download the file, or pipe it to "--values -".');
  if (path === '-' && options.filenames?.includes('-'))
    throw new DavitError('Both -f and --values read standard input. Pass one of them a file.');
  const bytes = await readBytes(path, MAX_BYTES, options);
  if (!bytes) throw new Error(TOO_LARGE);
  const text = decodeText(bytes);
  // An empty file is a common placeholder. From a pipe, it would deploy the chart's defaults by accident.
  if (text.trim() === '' && (path === '-' || statSync(path).isFIFO()))
    throw new Error(
      'this pipe is empty, so the command before it may have failed. Fix that command, or remove the pipe.',
    );
  const decrypted = await decryptIfSops(nameOf(path), text, options);

  const documents = [...(decrypted?.documents ?? readDocuments(text, HELM_DIALECT))].map((document) => {
    if (document instanceof TextError) throw document;
    const { value, lineOf } = document;
    if (!isJsonObject(value)) throw new TextError('a values file must map names to values.', lineOf([]));
    return value;
  });
  return { documents, secrets: decrypted?.secrets ?? [] };
}

function nameOf(path: string): string {
  return path === '-' ? STDIN : path;
}

function leavesOf(value: Json | undefined, key?: string): SecretValue[] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, key));
  if (isJsonObject(value)) return Object.entries(value).flatMap(([name, item]) => leavesOf(item, name));
  return value === null || value === undefined ? [] : [{ value: String(value), key }];
}

/** The values in `a=1,b={2,3}`. A piece with no key is a list's item, or the rest of a value that has a comma. */
function valuesInFlag(text: string): SecretValue[] {
  let key: string | undefined;
  return text.split(/(?<!\\),/).map((piece) => {
    const at = piece.indexOf('=');
    if (at >= 0) key = piece.slice(0, at);
    const value = piece.slice(at + 1).replace(/^\{|(?<!\\)\}$/g, '');
    return { key, value: value.replace(/\\(.)/g, '$1') };
  });
}
