// The models of @kubernetes/client-node rename some fields, such as a NetworkPolicy's `from` to `_from`.
import { DavitError } from '../model/errors.js';
import { dig, digObjects, digString, isJsonObject, type Json, type JsonObject } from '../model/json.js';
import { groupOf } from '../model/object.js';

const EXTENSIONS = [
  ...['embedded-resource', 'int-or-string', 'list-map-keys', 'list-type', 'map-type'],
  ...['preserve-unknown-fields', 'validations'],
].map((name) => `x-kubernetes-${name}`);

const SCHEMA_NAMES = Object.entries({
  _default: 'default',
  _enum: 'enum',
  ref: '$ref',
  schema: '$schema',
  ...Object.fromEntries(EXTENSIONS.map((name) => [name.replaceAll('-', '_'), name])),
});
const SUBSCHEMAS = ['items', 'additionalItems', 'additionalProperties', 'not', 'allOf', 'anyOf', 'oneOf'];
const SUBSCHEMAS_BY_NAME = ['properties', 'patternProperties', 'definitions', 'dependencies'];

const valuesOf = (map: Json | undefined) => (isJsonObject(map) ? Object.values(map).filter(isJsonObject) : []);

/** Only these places, because anywhere else `_from` may be the user's own key. */
const BY_KIND = new Map<string, (spec: Json | undefined) => void>([
  [
    'networking.k8s.io/NetworkPolicy',
    (spec) => {
      for (const rule of digObjects(spec, 'ingress')) rename(rule, '_from', 'from');
    },
  ],
  [
    '/LimitRange',
    (spec) => {
      for (const limit of digObjects(spec, 'limits')) rename(limit, '_default', 'default');
    },
  ],
  [
    'apiextensions.k8s.io/CustomResourceDefinition',
    (spec) => {
      for (const version of digObjects(spec, 'versions')) renameInSchema(dig(version, 'schema', 'openAPIV3Schema'));
    },
  ],
  [
    'resource.k8s.io/ResourceSlice',
    (spec) => {
      for (const device of digObjects(spec, 'devices').map((item) => item.basic ?? item)) {
        for (const attribute of valuesOf(dig(device, 'attributes'))) rename(attribute, '_int', 'int');
        for (const { requestPolicy } of valuesOf(dig(device, 'capacity'))) rename(requestPolicy, '_default', 'default');
      }
    },
  ],
]);

function rename(object: Json | undefined, from: string, to: string): void {
  if (!isJsonObject(object) || from === to || object[from] === undefined) return;
  if (object[to] !== undefined) throw new DavitError(`"${from}" and "${to}" are the same field. Set only one of them.`);
  object[to] = object[from];
  delete object[from];
}

function renameInSchema(schema: Json | undefined): void {
  if (!isJsonObject(schema)) return;
  for (const [from, to] of SCHEMA_NAMES) rename(schema, from, to);
  for (const key of SUBSCHEMAS) [schema[key]].flat().forEach(renameInSchema);
  for (const key of SUBSCHEMAS_BY_NAME) valuesOf(schema[key]).forEach(renameInSchema);
}

/** For an object literal that has a model's type, and so its names, but not its class. The items of a typed list may have no kind. */
export function restoreNames(value: Json, inherited = ''): void {
  const kind = digString(value, 'kind');
  const type = kind ? `${groupOf(digString(value, 'apiVersion') ?? '')}/${kind}` : inherited;
  BY_KIND.get(type)?.(dig(value, 'spec'));
  if (Array.isArray(value)) for (const item of value) restoreNames(item);
  if (type.endsWith('List'))
    for (const item of digObjects(value, 'items')) restoreNames(item, type.slice(0, -'List'.length));
}

/** A model's class lists its own names, so an instance is right wherever it is, as inside a custom resource. */
export function restoreInstanceNames(copy: JsonObject, instance: object): void {
  const attributes: unknown = Object.getPrototypeOf(instance)?.constructor?.attributeTypeMap;
  for (const { name, baseName } of Array.isArray(attributes) ? attributes.filter(isJsonObject) : []) {
    if (typeof name === 'string' && typeof baseName === 'string') rename(copy, name, baseName);
  }
}
