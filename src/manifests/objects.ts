import type { Problem } from '../model/errors.js';
import { dig, digString, isJsonObject, type Json, type JsonObject } from '../model/json.js';
import { expandLists } from '../model/lists.js';
import type { FieldPath, Manifest } from '../model/manifest.js';
import { groupOf, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Document } from '../model/yaml/documents.js';
import { ciphertextError, mayBeSops } from './ciphertext.js';
import { stripExport } from './exported.js';
import { originOf, type SourceText } from './source.js';
import { type FieldError, findNonStrings, typeName } from './string-fields.js';

/** Yields the document's object, or its items if it is a list. Errors are added to `problems`. */
export function* manifestsOf(document: Document, source: SourceText, problems: Problem[]): Generator<Manifest> {
  const secrets = source.secrets && { values: source.secrets, isWhole: source.documents !== undefined };
  for (const [value, root] of expandLists(document.value)) {
    const place = (path: FieldPath) => originOf(source, document.lineOf([...root, ...path]));
    const errors = validateObject(value);
    for (const { path, message } of errors) problems.push({ ...place(path), ...resourceOf(value), message });
    if (errors.length > 0) continue;

    const object = value as KubeObject;
    stripExport(object);
    normalizeNulls(object.metadata);
    const start = place([]);
    const lineOf: Manifest['lineOf'] = (path) => {
      const { file, line } = place(path);
      // A field that comes from a partial is reported at its nearest ancestor in the object's own file.
      return file === start.file ? line : lineOf(path.slice(0, -1));
    };
    yield { object, source: start, lineOf, ...(secrets && { secrets }) };
  }
}

function validateObject(value: Json): FieldError[] {
  if (!isJsonObject(value)) {
    return [
      { path: [], message: `this is ${typeName(value)}, not a Kubernetes object with apiVersion, kind and metadata.` },
    ];
  }
  const encrypted = ciphertextError(value);
  if (encrypted) return [encrypted];
  if (value.apiVersion === undefined && value.kind === undefined) {
    return [
      {
        path: [],
        message: 'this has no apiVersion and no kind. Add them, or remove it from the input if it is not a manifest.',
      },
    ];
  }
  if (value.kind === 'List') return [{ path: ['items'], message: 'a List needs "items", a list of objects.' }];

  const errors: FieldError[] = [];
  for (const [field, example] of [
    ['apiVersion', 'apps/v1'],
    ['kind', 'Deployment'],
  ] as const) {
    if (digString(value, field)) continue;
    const cause = value[field] ? 'must be a string' : 'is missing';
    errors.push({ path: [field], message: `${field} ${cause}. Write it like "${field}: ${example}".` });
  }
  const unset = (field: string) => (dig(value, 'metadata', field) ?? '') === '';
  if (unset('name') && unset('generateName')) {
    errors.push({
      path: ['metadata', 'name'],
      message: 'metadata.name is missing. Give the object a name or a generateName.',
    });
  }
  const builtIn = /^[^.]*$|\.k8s\.io$/.test(groupOf(digString(value, 'apiVersion') ?? ''));
  return [...errors, ...findNonStrings(value, builtIn)];
}

function resourceOf(value: Json): { resource?: ObjectRef } {
  const kind = digString(value, 'kind');
  const name = digString(value, 'metadata', 'name') ?? digString(value, 'metadata', 'generateName');
  if (!kind || !name || mayBeSops(kind + name)) return {};
  const namespace = digString(value, 'metadata', 'namespace') ?? '';
  return { resource: { group: groupOf(digString(value, 'apiVersion') ?? ''), kind, namespace, name } };
}

/**
 * Templates often leave a key with no value. As in kubectl, such a label is dropped and such an annotation is empty.
 */
function normalizeNulls(metadata: JsonObject): void {
  for (const field of ['name', 'generateName', 'namespace']) if (!metadata[field]) delete metadata[field];
  for (const field of ['labels', 'annotations']) {
    const map = metadata[field];
    if (map === null) delete metadata[field];
    if (!isJsonObject(map)) continue;
    for (const key of Object.keys(map).filter((each) => map[each] === null)) {
      if (field === 'labels') delete map[key];
      else map[key] = '';
    }
  }
}
