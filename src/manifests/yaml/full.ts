// All of YAML. The library gives the syntax tree; the meaning of scalars, keys, tags and merges is kubectl's.
import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { MAX_ALIASED_VALUES, MAX_DEPTH } from '../limits.js';
import { lineAt, TextError } from '../text.js';
import { plainKey, plainValue } from './scalar.js';
import { syntaxError, TOO_DEEP, UNRENDERED } from './syntax-errors.js';
import { note, type Offsets, setKey } from './tree.js';

const TAG = 'tag:yaml.org,2002:';
const TAG_ACCEPTS: Record<string, (value: Json) => boolean> = {
  [`${TAG}bool`]: (value) => typeof value === 'boolean',
  [`${TAG}int`]: (value) => typeof value === 'bigint' || Number.isInteger(value),
  [`${TAG}float`]: (value) => typeof value === 'bigint' || typeof value === 'number',
  [`${TAG}null`]: (value) => value === null,
};
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Reads one document. Throws a TextError. */
export function readFull(text: string, offsets?: Offsets, dialect = { plainKey, plainValue }): Json {
  const document = parseDocument(text, {
    schema: 'failsafe',
    resolveKnownTags: false,
    uniqueKeys: false,
    prettyErrors: false,
  });
  // kubectl takes a comment straight after a quote or a bracket.
  const [error] = document.errors.filter(({ pos }) => text[pos[0]] !== '#').sort((a, b) => a.pos[0] - b.pos[0]);
  if (error) throw syntaxError(text, document, error);

  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<Alias, ParsedNode>();
  let aliasDepth = 0;
  let aliased = 0;

  function fail(node: ParsedNode, message: string): never {
    throw new TextError(message, lineAt(text, node.range[0]));
  }

  /** Follows an alias, or takes note of an anchor. An alias means the latest anchor above it. */
  function resolve(node: ParsedNode): Exclude<ParsedNode, Alias.Parsed> {
    if (!isAlias(node)) {
      if (node.anchor && aliasDepth === 0) anchors.set(node.anchor, node);
      return node;
    }
    const target = targets.get(node) ?? anchors.get(node.source);
    if (!target || isAlias(target)) {
      fail(
        node,
        'a value that starts with "*" is an alias, but this document has no such anchor above. Quote the value.',
      );
    }
    if (target.range[1] > node.range[0]) fail(node, 'an alias refers to the value that contains it.');
    targets.set(node, target);
    return target;
  }

  function value(written: ParsedNode | null, depth: number): Json {
    if (!written) return null;
    const node = resolve(written);
    if (depth > MAX_DEPTH) fail(node, TOO_DEEP);
    if (node !== written) aliasDepth++;
    if (aliasDepth > 0) aliased += isScalar(node) ? 1 + Math.floor(node.source.length / 100) : 1;
    if (aliased > MAX_ALIASED_VALUES)
      fail(written, `aliases expand to over ${MAX_ALIASED_VALUES} values, which is the limit.`);
    const result = isMap(node) ? mapping(node, depth) : isSeq(node) ? list(node.items, depth) : scalar(node);
    if (node !== written) aliasDepth--;
    return result;
  }

  function list(items: ParsedNode[], depth: number): Json[] {
    const result: Json[] = [];
    for (const item of items) {
      note(offsets, result, result.length, item.range[0]);
      result.push(value(item, depth + 1));
    }
    return result;
  }

  function mapping(node: YAMLMap.Parsed, depth: number): JsonObject {
    const result: JsonObject = {};
    const seen = new Map<string, number>();
    for (const pair of node.items) {
      const key = resolve(pair.key);
      if (!isScalar(key)) fail(key, isMap(key) && key.flow ? UNRENDERED : 'a key has to be a string.');
      const plain = key.type === 'PLAIN' && !key.tag;
      if (plain && key.source === '<<') {
        merge(result, key, value(pair.value, depth + 1));
        continue;
      }
      const name = plain ? dialect.plainKey(key.source) : String(scalar(key));
      if (name === undefined) fail(key, 'a key is empty or null. Put it in quotes.');
      const first = seen.get(name);
      if (first !== undefined) {
        const distance = lineAt(text, pair.key.range[0]) - lineAt(text, first);
        fail(pair.key, duplicate(name, distance, depth));
      }
      seen.set(name, pair.key.range[0]);
      note(offsets, result, name, pair.key.range[0]);
      setKey(result, name, value(pair.value, depth + 1));
    }
    return result;
  }

  // Against the YAML specification, but as in kubectl, a merge overrides the keys that stand above it.
  function merge(into: JsonObject, key: ParsedNode, merged: Json): void {
    for (const source of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isJsonObject(source)) fail(key, '"<<" takes a mapping, or a list of mappings.');
      for (const [name, item] of Object.entries(source)) {
        note(offsets, into, name, offsets?.get(source)?.get(name) ?? 0);
        setKey(into, name, item);
      }
    }
  }

  function scalar(node: Scalar.Parsed): Json {
    const { source, tag } = node;
    if (tag === `${TAG}binary`) {
      const base64 = source.replaceAll('\n', '');
      if (!BASE64.test(base64) || base64.length % 4 !== 0) fail(node, 'a !!binary value is not valid base64.');
      return Buffer.from(base64, 'base64').toString();
    }
    const accepts = tag ? TAG_ACCEPTS[tag] : undefined;
    if (!accepts && (tag || node.type !== 'PLAIN')) return source;
    const result = dialect.plainValue(source);
    if (accepts && !accepts(result)) fail(node, 'a value is not of the type that its tag names.');
    if (typeof result === 'number' && !Number.isFinite(result)) {
      fail(node, 'Kubernetes has no infinite numbers and no NaN. Put the value in quotes.');
    }
    return result;
  }

  return value(document.contents, 0);
}

// Below the top, what looks like a key may be a line of a secret that lost its indentation.
const NAMEABLE = /^(apiVersion|kind|metadata|spec|data|stringData|name|namespace|labels|annotations|env|image|value)$/;

function duplicate(key: string, distance: number, depth: number): string {
  const where = distance === 0 ? 'on this line' : distance === 1 ? 'on the line above' : `${distance} lines above`;
  const remedy = depth === 0 ? 'Remove one, or put "---" between two objects.' : 'Remove one of them.';
  return `duplicate key${NAMEABLE.test(key) ? ` "${key}"` : ''}: it is also set ${where}. ${remedy}`;
}
