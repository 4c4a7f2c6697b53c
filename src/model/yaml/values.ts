// Turns a syntax tree into JSON, giving scalars, keys, tags and merges the meaning that they have in kubectl.
import { isJsonObject, type Json, type JsonObject, jsonEqual, setField } from '../json.js';
import { TextError } from '../source-text.js';
import { MAX_ALIASED_VALUES, MAX_DEPTH } from './limits.js';
import { plainKey, plainValue } from './scalar.js';
import { INVALID_TAG, TOO_DEEP, UNRENDERED } from './syntax-errors.js';
import type { YamlNode } from './syntax-tree.js';

/** How unquoted scalars and repeated keys are read. */
export interface Dialect {
  plainKey(text: string): string | undefined;
  plainValue(text: string): Json;
  /** The last value wins, with no warning. Otherwise a key may be repeated only with the same value. */
  allowDuplicateKeys?: boolean;
  /** As in the YAML specification. In kubectl, a merge overrides the keys above it. */
  keysBeatMerges?: boolean;
}

export const MANIFEST_DIALECT: Dialect = { plainKey, plainValue };
/** Helm accepts a repeated key in a template's output and in a values file. */
export const HELM_DIALECT: Dialect = { ...MANIFEST_DIALECT, allowDuplicateKeys: true };

/** The line of each key of a mapping, and of each item of a list. */
export type Lines = Map<Json, Map<string | number, number>>;

type NodeOf<Kind> = Extract<YamlNode, { kind: Kind }>;

const TAG = 'tag:yaml.org,2002:';
const TAG_ACCEPTS = new Map<string | undefined, (value: Json) => boolean>([
  [`${TAG}bool`, (value) => typeof value === 'boolean'],
  [`${TAG}int`, (value) => typeof value === 'bigint' || Number.isInteger(value)],
  [`${TAG}float`, (value) => typeof value === 'bigint' || typeof value === 'number'],
  [`${TAG}null`, (value) => value === null],
]);
const VALID_TAG = /^[\w;/?:@&=+$,.!~*'()[\]-]+$/;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Fills in `lines` and `warnings` if they are given. Throws a TextError. */
export function toJson(
  root: YamlNode | undefined,
  dialect: Dialect,
  { lines, warnings }: { lines?: Lines; warnings?: TextError[] },
): Json {
  let outermostAlias: YamlNode | undefined;
  let aliasedValues = 0;

  function setLine(parent: Json, step: string | number, line: number | undefined): void {
    if (line) lines?.set(parent, (lines.get(parent) ?? new Map()).set(step, line));
  }

  function value(node: YamlNode | undefined, depth: number): Json {
    if (node?.kind === 'alias') return expandAlias(node, depth);
    if (outermostAlias) {
      aliasedValues += node?.kind === 'scalar' ? 1 + Math.floor(node.text.length / 100) : 1;
      if (aliasedValues > MAX_ALIASED_VALUES) {
        fail(outermostAlias, `aliases expand to more than ${MAX_ALIASED_VALUES} values, which is the limit.`);
      }
    }
    if (!node) return null;
    if (depth > MAX_DEPTH) fail(node, TOO_DEEP);
    if (node.kind === 'scalar') return scalar(node, dialect);
    if (node.kind === 'mapping') return mapping(node, depth);
    const list = node.items.map((item) => value(item, depth + 1));
    if (lines) for (const [index, item] of node.items.entries()) setLine(list, index, item?.line);
    return list;
  }

  function expandAlias(alias: NodeOf<'alias'>, depth: number): Json {
    if (!alias.target) fail(alias, 'an alias refers to the value that contains it.');
    outermostAlias ??= alias;
    const result = value(alias.target, depth);
    if (outermostAlias === alias) outermostAlias = undefined;
    return result;
  }

  function mapping(node: NodeOf<'mapping'>, depth: number): JsonObject {
    const result: JsonObject = {};
    const seen = new Map<string, { line: number; value: Json }>();
    for (const { key: written, value: item } of node.pairs) {
      if (!written) fail(node, EMPTY_KEY);
      const key = written.kind === 'alias' ? written.target : written;
      if (key?.kind !== 'scalar') fail(written, key?.kind === 'mapping' ? UNRENDERED : 'a key must be a string.');
      const plain = key.plain && !key.tag;
      if (plain && key.text === '<<') {
        merge(result, written, value(item, depth + 1), dialect.keysBeatMerges ? seen : undefined);
        continue;
      }
      const name = plain ? dialect.plainKey(key.text) : String(scalar(key, dialect));
      if (name === undefined) fail(written, EMPTY_KEY);
      const entry = { line: written.line, value: value(item, depth + 1) };
      const earlier = seen.get(name);
      if (earlier && !dialect.allowDuplicateKeys) {
        const isSame = jsonEqual(earlier.value, entry.value);
        const message = duplicateKey(name, isSame, entry.line - earlier.line, depth);
        if (!isSame) fail(written, message);
        // What an alias refers to has had its warning where it was written.
        if (!outermostAlias) warnings?.push(new TextError(message, entry.line));
      }
      seen.set(name, entry);
      setLine(result, name, entry.line);
      setField(result, name, entry.value);
    }
    return result;
  }

  function merge(into: JsonObject, key: YamlNode, merged: Json, kept?: ReadonlyMap<string, unknown>): void {
    for (const source of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isJsonObject(source)) fail(key, '"<<" takes a mapping, or a list of mappings.');
      for (const [name, item] of Object.entries(source)) {
        if (kept?.has(name)) continue;
        setLine(into, name, lines?.get(source)?.get(name));
        setField(into, name, item);
      }
    }
  }

  return value(root, 0);
}

function fail({ line }: YamlNode, message: string): never {
  throw new TextError(message, line);
}

function scalar(node: NodeOf<'scalar'>, dialect: Dialect): Json {
  const { text, tag } = node;
  if (tag && (tag === TAG || !VALID_TAG.test(tag))) fail(node, INVALID_TAG);
  if (tag === `${TAG}binary`) {
    const base64 = text.replaceAll('\n', '');
    if (!BASE64.test(base64) || base64.length % 4 !== 0) fail(node, 'a !!binary value is not valid base64.');
    return Buffer.from(base64, 'base64').toString();
  }
  const accepts = TAG_ACCEPTS.get(tag);
  if (!accepts && (tag || !node.plain)) return text;
  const result = dialect.plainValue(text);
  if (accepts && !accepts(result)) fail(node, 'a value does not match the type of its tag.');
  if (typeof result === 'number' && !Number.isFinite(result)) {
    fail(node, 'Kubernetes does not support infinity or NaN. Put the value in quotes.');
  }
  return result;
}

const EMPTY_KEY = 'a key is empty or null. Put it in quotes.';

// Only well-known keys are named: what looks like a key may be a line of a secret that lost its indentation.
const NAMEABLE = /^(apiVersion|kind|metadata|spec|data|stringData|name|namespace|labels|annotations|env|image|value)$/;

function duplicateKey(key: string, isSame: boolean, distance: number, depth: number): string {
  const where = distance === 0 ? 'on this line' : distance === 1 ? 'on the line above' : `${distance} lines above`;
  const remedy = depth === 0 ? 'Remove one, or put "---" between two objects.' : 'Remove one of them.';
  return `duplicate key${NAMEABLE.test(key) ? ` "${key}"` : ''}: it has ${isSame ? 'the same' : 'another'} value ${where}. ${remedy}`;
}
