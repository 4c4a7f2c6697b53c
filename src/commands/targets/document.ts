// davit.yaml as a YAML document.
import { BINDINGS_DIALECT } from '../../manifests/bindings.js';
import { fileProblem } from '../../manifests/files.js';
import { readBytes } from '../../manifests/sources.js';
import { DavitError, type Problem } from '../../model/errors.js';
import { dig, type Json } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { decodeText, TextError } from '../../model/source-text.js';
import { readDocument } from '../../model/yaml/documents.js';
import { splitDocuments } from '../../model/yaml/split.js';

const MAX_BYTES = 1024 * 1024;

export interface ConfigDocument {
  file: string;
  value(path: FieldPath): Json | undefined;
  /** The same, but each scalar is the text that was written, so that `off` and `1.10` can be told. */
  written(path: FieldPath): Json | undefined;
  place(path: FieldPath): { file: string; line: number };
  /** Adds a problem at the line of a field. */
  refuse(path: FieldPath, message: string): undefined;
  problems: Problem[];
}

export async function readConfigDocument(file: string): Promise<ConfigDocument> {
  try {
    const bytes = await readBytes(file, MAX_BYTES, {});
    if (!bytes) throw new Error('this file exceeds the limit of 1 MB. Check --config.');
    return parseConfigDocument(file, decodeText(bytes));
  } catch (error) {
    const message = 'no such file. Targets are defined there: pass --config PATH, or run "davit init".';
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new DavitError([isMissing ? { file, message } : fileProblem(file, error)]);
  }
}

/** Throws a TextError. */
export function parseConfigDocument(file: string, text: string): ConfigDocument {
  const [chunk = { text: '', line: 1 }, second] = splitDocuments(text);
  if (second) throw new TextError('this file must contain one document. Remove the "---" above.', second.line);
  const dialect = { ...BINDINGS_DIALECT, keysBeatMerges: true };
  const { value, lineOf } = readDocument(chunk, dialect);
  const written = readDocument(chunk, { ...dialect, plainValue: String, allowDuplicateKeys: true }).value;
  const problems: Problem[] = [];
  const place = (path: FieldPath) => ({ file, line: lineOf(path) });
  return {
    file,
    value: (path) => dig(value, ...path),
    written: (path) => dig(written, ...path),
    place,
    refuse: (path, message) => void problems.push({ ...place(path), message }),
    problems,
  };
}
