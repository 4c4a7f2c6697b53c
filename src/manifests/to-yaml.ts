import { stringify } from 'yaml';
import { type Json, jsonEqual, stringifyJson } from '../model/json.js';
import { TextError } from '../model/source-text.js';
import { readDocuments } from '../model/yaml/documents.js';

/** One document that kubectl and davit read back as the same value. */
export function toYaml(value: Json): string {
  const text = stringify(value, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
  const [read] = readDocuments(text);
  // kubectl's dialect is not quite YAML 1.1: it takes the unquoted string 0o14 for a number. JSON has no such doubts.
  return read && !(read instanceof TextError) && jsonEqual(read.value, value) ? text : `${stringifyJson(value)}\n`;
}
