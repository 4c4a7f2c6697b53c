// The library's `manifests`: texts, and objects that are copied as data.
import { types } from 'node:util';
import { DavitError } from '../model/errors.js';
import { type Json, type JsonObject, setField } from '../model/json.js';
import { decodeText } from '../model/source-text.js';
import { MAX_DEPTH } from '../model/yaml/limits.js';
import { TOO_DEEP } from '../model/yaml/syntax-errors.js';
import { formatFieldPath } from './field-path.js';
import { fileProblem } from './files.js';
import { MAX_BYTES, TOO_LARGE } from './limits.js';
import { restoreInstanceNames, restoreNames } from './model-names.js';
import type { Findings, InputOptions } from './options.js';
import { inMemorySourceName, type SourceText } from './source.js';

interface Budget {
  /** How many more bytes the input may have. */
  room: number;
}

export function readInMemory(
  { manifests = [] }: InputOptions,
  { problems }: Findings,
): Budget & { sources: SourceText[] } {
  const budget = { room: MAX_BYTES };
  const sources: SourceText[] = [];
  for (const [index, manifest] of manifests.entries()) {
    const file = inMemorySourceName(index);
    try {
      sources.push({ file, ...contentOf(manifest, budget) });
    } catch (error) {
      problems.push(fileProblem(file, error));
      if (budget.room < 0) return { sources: [], room: 0 };
    }
  }
  return { ...budget, sources };
}

function contentOf(manifest: unknown, budget: Budget): Omit<SourceText, 'file'> {
  if (typeof manifest === 'string') {
    spend(budget, Buffer.byteLength(manifest));
    return { text: decodeText(Buffer.from(manifest)) };
  }
  if (typeof manifest !== 'object' || manifest === null) {
    throw new DavitError(`this is ${describe(manifest)}. Pass a Kubernetes object, or YAML or JSON text.`);
  }
  const value = copy(manifest, budget);
  restoreNames(value);
  return { text: '', value };
}

function spend(budget: Budget, bytes: number): void {
  budget.room -= bytes;
  if (budget.room < 0) throw new DavitError(TOO_LARGE);
}

/** JSON.stringify would drop a function, and turn a Map into `{}` and NaN into null, all without a word. */
function copy(root: object, budget: Budget): Json {
  const path: (string | number)[] = [];
  const ancestors = new Set<object>();

  function refuse(cause: string): never {
    throw new DavitError(`${formatFieldPath(path) || 'this'} ${cause}`);
  }

  function child(step: string | number, value: unknown): Json {
    path.push(step);
    if (path.length > MAX_DEPTH) throw new DavitError(TOO_DEEP);
    // About its size as YAML.
    spend(budget, 2 * path.length + `${step}`.length + (typeof value === 'string' ? Buffer.byteLength(value) : 4));
    const copied = copyValue(value);
    path.pop();
    return copied;
  }

  function copyValue(value: unknown): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    // The server stores whole seconds with no fraction, so one here would look like a change in every deploy.
    if (types.isDate(value) && !Number.isNaN(value.getTime())) return value.toISOString().replace(/\.000Z$/, 'Z');
    if (typeof value !== 'object' || !['Object', 'Array'].includes(classOf(value))) {
      refuse(
        `is ${describe(value)}, which JSON cannot hold. ${REMEDIES.get(classOf(value)) ?? 'Replace or remove it.'}`,
      );
    }
    if (ancestors.has(value)) refuse('refers to an object that contains it, which JSON cannot hold. Remove the cycle.');
    ancestors.add(value);
    const copied = Array.isArray(value) ? Array.from(value, (item, index) => child(index, item)) : copyObject(value);
    ancestors.delete(value);
    return copied;
  }

  function copyObject(value: object): JsonObject {
    const copied: JsonObject = {};
    for (const [key, item] of Object.entries(value)) if (item !== undefined) setField(copied, key, child(key, item));
    restoreInstanceNames(copied, value);
    return copied;
  }

  return copyValue(root);
}

const REMEDIES = new Map([
  ['Promise', 'Await it.'],
  ['Uint8Array', 'Convert it to a string.'],
  ['Map', 'Use a plain object.'],
  ['Set', 'Use an array.'],
]);

function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function describe(value: unknown): string {
  if (value === null || value === undefined || (typeof value === 'number' && !Number.isFinite(value)))
    return `${value}`;
  if (typeof value !== 'object') return `a ${typeof value}`;
  return types.isDate(value) ? 'an invalid Date' : `an instance of ${value.constructor?.name ?? classOf(value)}`;
}
