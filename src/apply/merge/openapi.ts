import { dig, digObjects, digString, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { apiVersionOf } from '../../model/resource-type.js';
import type { MergeRule, MergeSchema } from './merge-schema.js';

export interface MergeSchemas {
  /** Keyed like `apps/v1/Deployment`. */
  kinds: Map<string, MergeSchema>;
  /** Keyed by OpenAPI schema name. Each type comes after the types that it uses. */
  types: Map<string, MergeSchema>;
  /** The kinds that take a strategic merge patch, keyed like `kinds`. */
  strategic: Set<string>;
}

const KIND = 'x-kubernetes-group-version-kind';

/** Reads the patch strategies out of an OpenAPI v3 document. */
export function parseMergeSchemas(document: Json): MergeSchemas {
  const schemas = dig(document, 'components', 'schemas');
  const result: MergeSchemas = { kinds: new Map(), types: new Map(), strategic: strategicKinds(document) };
  const entered = new Set<string>();

  function schemaNamed(name: string | undefined): MergeSchema | undefined {
    if (name === undefined) return undefined;
    if (!entered.has(name)) {
      entered.add(name);
      const rules = members(dig(schemas, name, 'properties'))
        .filter(([field]) => field !== 'status')
        .map(([field, property]) => [field, ruleFor(property)] as const)
        .filter(([, rule]) => Object.keys(rule).length > 0);
      if (rules.length > 0) result.types.set(name, Object.fromEntries(rules));
    }
    return result.types.get(name);
  }

  function ruleFor(property: JsonObject): MergeRule {
    const strategies = digString(property, 'x-kubernetes-patch-strategy')?.split(',') ?? [];
    const isList = property.type === 'array';
    if (isList && !strategies.includes('merge')) return {};
    const schema = schemaNamed(referenceIn(isList ? property.items : property));
    return {
      ...(isList && { keys: keysOf(property) }),
      ...(strategies.includes('retainKeys') && { retainKeys: true }),
      ...(strategies.includes('replace') && { replace: true }),
      ...(schema && { schema }),
    };
  }

  for (const [name, definition] of members(schemas)) {
    for (const kind of digObjects(definition, KIND)) {
      const schema = schemaNamed(name);
      if (schema) result.kinds.set(keyOf(kind), schema);
    }
  }
  return result;
}

function strategicKinds(document: Json): Set<string> {
  const kinds = members(dig(document, 'paths'))
    .filter(([, { patch }]) => dig(patch, 'requestBody', 'content', 'application/strategic-merge-patch+json'))
    .map(([, { patch }]) => dig(patch, KIND));
  return new Set(kinds.filter(isJsonObject).map(keyOf));
}

function keyOf({ group, version, kind }: JsonObject): string {
  return `${apiVersionOf({ group: `${group}`, version: `${version}` })}/${kind}`;
}

function members(mapping: Json | undefined): [string, JsonObject][] {
  const entries = isJsonObject(mapping) ? Object.entries(mapping) : [];
  return entries.filter((entry): entry is [string, JsonObject] => isJsonObject(entry[1]));
}

function referenceIn(schema: Json | undefined): string | undefined {
  return (digString(schema, '$ref') ?? digString(schema, 'allOf', 0, '$ref'))?.split('/').at(-1);
}

function keysOf(list: JsonObject): string[] {
  const mergeKey = digString(list, 'x-kubernetes-patch-merge-key');
  const mapKeys = list['x-kubernetes-list-map-keys'];
  return mergeKey ? [...new Set([mergeKey, ...(Array.isArray(mapKeys) ? mapKeys.map(String) : [])])] : [];
}
