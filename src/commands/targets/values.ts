// Reads `defaults`, or one target, into options.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { parseCanarySizes } from '../../model/canary.js';
import { DURATION_FORMS, parseDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import { isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { parseSelector } from '../../model/selector.js';
import { CONFIG_KEYS, type ConfigKey, isFlagName, takesPath } from '../../options/config-keys.js';
import { valueError } from '../../options/validate.js';
import type { ConfigDocument } from './document.js';
import { suggest } from './suggest.js';

/** Options by name. `null` takes back what `defaults` has set. `bindings` is a list of the items to merge. */
export type Layer = JsonObject;

const SYNTAX: Record<string, (text: string) => unknown> = { canary: parseCanarySizes, selector: parseSelector };

const MISLEADING_DRY_RUN =
  '"dry-run: true" would not keep a deploy from writing: it is the default check by the server. Remove it, and run "davit diff" for a preview.';

export function readLayer(document: ConfigDocument, path: FieldPath): Layer {
  const value = document.value(path) ?? {};
  if (!isJsonObject(value)) {
    document.refuse(path, `"${path.at(-1)}" must be a mapping, such as { context: production, namespace: shop }.`);
    return {};
  }
  const layer: Layer = {};
  for (const name of Object.keys(value)) {
    const key = CONFIG_KEYS.get(name);
    if (!key) document.refuse([...path, name], unknownKey(name));
    else layer[key.option] = readValue(document, [...path, name], key);
  }
  return layer;
}

function unknownKey(name: string): string {
  const positive = name.replace(/^(--)?(no|skip)-/, '');
  if (positive !== name && CONFIG_KEYS.get(positive)?.spec.type === 'boolean')
    return `unknown key "${name}". Write "${positive}: false".`;
  if (isFlagName(name)) return `"${name}" cannot be set in this file. Pass --${name} to the command that needs it.`;
  const fallback = 'The keys are "context", "namespace", "server", and the flags of "davit deploy --help".';
  return `unknown key "${name}". ${suggest(name, CONFIG_KEYS.keys(), fallback)}`;
}

function readValue(document: ConfigDocument, path: FieldPath, key: ConfigKey): Json | undefined {
  const name = `"${path.at(-1)}"`;
  if (document.written(path) === null)
    return document.refuse(path, `${name} has no value. Give it one, or write "null" to take back a default.`);
  if (document.value(path) === null) return null;
  try {
    const value = convert(document, path, key);
    const error = valueError(key.option, key.spec, value);
    if (error) throw new Error(error);
    if (typeof value === 'string') SYNTAX[key.option]?.(value);
    if (key.option === 'serverValidation' && value) throw new Error(MISLEADING_DRY_RUN);
    return value;
  } catch (error) {
    // A message about a flag begins with it.
    return document.refuse(path, messageOf(error).replace(/^--[\w-]+/, name));
  }
}

function convert(document: ConfigDocument, path: FieldPath, { option, spec }: ConfigKey): Json {
  const [value = null, written] = [document.value(path), document.written(path)];
  const text = typeof written === 'string' ? written : undefined;
  const located = (file: string) => (takesPath(spec) ? beside(document.file, file) : file);
  switch (spec.type) {
    case 'boolean':
      return typeof value === 'boolean' ? value : mustBe('true or false, without quotes');
    case 'integer':
      return typeof value === 'number' ? value : mustBe('a whole number, without quotes');
    case 'duration':
      return parseDuration(text ?? '') ?? mustBe(`a duration of at most 24 days, ${DURATION_FORMS}`);
    case 'strings':
      return [value]
        .flat()
        .map((item) => (typeof item === 'string' ? located(item) : mustBe('a list of strings, such as [a, "1"]')));
    case 'object':
      return [value].flat().map((item) => {
        if (typeof item === 'string' && item.startsWith('@')) return `@${beside(document.file, item.slice(1))}`;
        return isJsonObject(item) ? item : mustBe('a mapping such as { replicas: 2 }, "@FILE", or a list of those');
      });
    default:
      if (text === undefined) return mustBe('a string, not a list or a mapping');
      // YAML takes `lock: off` for a boolean, and `canary: 2` for a number.
      if (typeof value !== 'string' && !spec.choices && option !== 'canary')
        return mustBe('a string. Put it in quotes');
      return option === 'chart' ? chartRef(document.file, text) : located(text);
  }
}

function mustBe(expected: string): never {
  throw new Error(`--flag must be ${expected}.`);
}

function beside(config: string, path: string): string {
  if (path === '') return mustBe('a path, and not empty');
  return path === '-' || isAbsolute(path) ? path : join(dirname(config), path);
}

/** As for helm, `charts/shop` is a path if that exists, and else a repository's chart. */
function chartRef(config: string, ref: string): string {
  if (ref === '' || isAbsolute(ref)) return ref;
  const path = beside(config, ref);
  if (!ref.startsWith('.') && !existsSync(path)) return ref;
  return isAbsolute(path) || path.startsWith('.') ? path : `./${path}`;
}
