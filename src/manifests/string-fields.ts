// Checks string fields that YAML easily turns into another type: `version: 1.10`, `debug: no`, `- 8080`.
import { dig, isJsonObject, type Json, type JsonObject } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import { formatFieldPath } from './field-path.js';

/** A tree of paths, whose leaves are strings. `*` is every key of a mapping, and `[]` every item of a list. */
type Patterns = Map<string, Patterns>;

function patterns(...paths: string[]): Patterns {
  const root: Patterns = new Map();
  for (const path of paths) {
    let node = root;
    for (const step of path.split('.')) {
      const child: Patterns = node.get(step) ?? new Map();
      node.set(step, child);
      node = child;
    }
  }
  return root;
}

const under = (prefix: string, paths: string[]) => paths.map((path) => `${prefix}.${path}`);

const METADATA = ['metadata.labels.*', 'metadata.annotations.*'];
const SELECTOR = ['matchLabels.*', 'matchExpressions.[].values.[]'];
const CONTAINER = [
  ...['name', 'image', 'command.[]', 'args.[]', 'env.[].name', 'env.[].value'],
  ...['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle.*'].flatMap((handler) =>
    under(handler, ['exec.command.[]', 'httpGet.httpHeaders.[].value']),
  ),
];
const POD = [
  ...METADATA,
  ...under('spec', ['nodeSelector.*', 'tolerations.[].value']),
  ...under('spec.containers.[]', CONTAINER),
  ...under('spec.initContainers.[]', CONTAINER),
];

const IN_ANY = patterns(...under('metadata', ['name', 'generateName', 'namespace']), ...METADATA);
const IN_POD = patterns(...POD);
const IN_WORKLOAD = patterns(...under('spec.selector', SELECTOR), ...under('spec.jobTemplate', METADATA));
const IN_KIND = new Map([
  ['ConfigMap', patterns('data.*', 'binaryData.*')],
  ['Secret', patterns('data.*', 'stringData.*')],
  ['Service', patterns('spec.selector.*')],
  ['ReplicationController', patterns('spec.selector.*')],
  ['NetworkPolicy', patterns(...under('spec.podSelector', SELECTOR))],
  ['StorageClass', patterns('parameters.*')],
]);

export interface FieldError {
  path: FieldPath;
  message: string;
}

/** Finds values that must be strings but are not. Messages never quote a value, because it may be a secret. */
export function findNonStrings(object: JsonObject, builtIn: boolean): FieldError[] {
  const errors = new Map<string, FieldError>();
  const report = (path: FieldPath, found: Json, wanted: string, remedy = '') => {
    const field = formatFieldPath(path);
    errors.set(field, {
      path,
      message: `${field} must be ${wanted}, but YAML reads it as ${typeName(found)}.${remedy}`,
    });
  };

  function check(value: Json | undefined, tree: Patterns, path: FieldPath): void {
    if (value === undefined || value === null) return;
    if (tree.size === 0 && typeof value !== 'string') report(path, value, 'a string', ' Put it in quotes.');
    for (const [step, rest] of tree) {
      if (step === '[]') {
        if (Array.isArray(value)) for (const [index, item] of value.entries()) check(item, rest, [...path, index]);
      } else if (step !== '*') {
        const child = dig(value, step);
        if (child !== undefined) check(child, rest, [...path, step]);
      } else if (isJsonObject(value)) {
        for (const key of Object.keys(value)) check(value[key], rest, [...path, key]);
      } else report(path, value, 'a mapping', ' Write one "key: value" per line.');
    }
  }

  function checkPods(value: Json | undefined, path: FieldPath): void {
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(dig(value, 'spec', 'containers'))) {
      check(value, IN_POD, path);
    } else {
      for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value))
        checkPods(child, [...path, step]);
    }
  }

  check(object, IN_ANY, []);
  if (builtIn) check(object, IN_KIND.get(String(object.kind)) ?? IN_WORKLOAD, []);
  if (object.kind !== 'CustomResourceDefinition') checkPods(object, []);
  return [...errors.values()];
}

export function typeName(value: Json): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}
