// Checks values against the schema.
import { isJsonObject } from '../model/json.js';
import type { OptionSpec, Schema, ValueType } from './spec.js';

/** Timers overflow beyond this. */
const LONGEST_MS = 2 ** 31 - 1;

type TypeCheck = [expected: string, accepts: (value: unknown) => boolean];

const isString = (value: unknown) => typeof value === 'string';
const isKubeConfig = (value: unknown) =>
  ['getClusters', 'getUsers', 'getContexts'].every((name) => typeof Reflect.get(Object(value), name) === 'function');
const NUMBER: TypeCheck = ['a number', (value) => typeof value === 'number'];
const OBJECT: TypeCheck = ['an object', isJsonObject];
const OBJECTS: TypeCheck = ['an array of objects', (value) => Array.isArray(value) && value.every(isJsonObject)];

const TYPE_CHECKS: Record<ValueType, TypeCheck> = {
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  string: ['a string', isString],
  strings: ['an array of strings', (value) => Array.isArray(value) && value.every(isString)],
  integer: NUMBER,
  duration: NUMBER,
  object: OBJECT,
  pair: OBJECT,
  pairs: OBJECT,
  port: OBJECT,
  envSources: OBJECTS,
  scale: OBJECT,
  requestSeconds: NUMBER,
  probe: OBJECT,
  mounts: OBJECTS,
  volumes: OBJECT,
  // Each item is checked as it is read, so that the error can name it.
  manifests: ['an array of objects, or of YAML or JSON texts', Array.isArray],
  kubeconfig: ['a path, or a KubeConfig of @kubernetes/client-node', (value) => isString(value) || isKubeConfig(value)],
  listener: ['a function', (value) => typeof value === 'function'],
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
};

/** The error for a value of the wrong type, which only a JavaScript caller can pass. */
export function typeError(name: string, { type }: OptionSpec, value: unknown): string | undefined {
  const [expected, accepts] = TYPE_CHECKS[type];
  return accepts(value) ? undefined : `The option "${name}" must be ${expected}.`;
}

/** The error for a value that has the right type but is not allowed. */
export function valueError(name: string, spec: OptionSpec, value: unknown): string | undefined {
  if (value === undefined && !spec.required) return undefined;
  // These are never text, and converting a caller's objects to text may throw.
  if (spec.type === 'manifests' || spec.type === 'kubeconfig') return undefined;
  const { type, format, choices, minimum = 0, maximum } = spec;
  const flag = spec.flag?.match(/--[\w-]+/)?.[0] ?? name;
  const [text, number] = [String(value ?? ''), Number(value)];

  if (format && !format.pattern.test(text)) return format.message(text);
  if (choices && !choices.includes(text))
    return `${flag} must be ${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}.`;
  if (type === 'integer' && !(Number.isInteger(number) && number >= minimum))
    return `${flag} must be a whole number, ${minimum} or more.`;
  if (maximum !== undefined && number > maximum) return `${flag} must be at most ${maximum}.`;
  if (type === 'duration' && !(number >= 0 && number <= LONGEST_MS))
    return `${name} must be a number of milliseconds, from 0 to 24 days.`;
  // A flag's duration is cut to whole seconds.
  if (type === 'duration' && number < minimum) return `${flag} must be at least one second.`;
  return undefined;
}

export function valueErrors(schema: Schema, values: object): string[] {
  return Object.entries(schema).flatMap(([name, spec]) => valueError(name, spec, Reflect.get(values, name)) ?? []);
}
