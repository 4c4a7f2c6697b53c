// Generates the JSON Schema of davit.yaml from the option schema. Run as a script, it rewrites that file.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { formatDuration } from '../src/model/duration.js';
import { APPLICATION_NAME, CONFIG_KEYS, TARGET_NAME } from '../src/options/config-keys.js';
import type { OptionSpec } from '../src/options/spec.js';

export const SCHEMA_FILE = new URL('../schema/davit.schema.json', import.meta.url);

const oneOrMany = (item: object) => ({ anyOf: [item, { type: 'array', items: item }] });
const TEXT = { type: 'string' };

function valuesOf(key: string, spec: OptionSpec): object {
  if (spec.choices) return { enum: spec.choices };
  if (spec.type === 'boolean') return { type: 'boolean' };
  if (spec.type === 'integer') return { type: 'integer', minimum: spec.minimum ?? 0, maximum: spec.maximum };
  if (spec.type === 'strings') return oneOrMany(TEXT);
  if (spec.type === 'object') return oneOrMany({ anyOf: [{ type: 'object' }, { ...TEXT, pattern: '^@.' }] });
  if (spec.type === 'duration' || key === 'canary')
    return {
      anyOf: [
        { ...TEXT, pattern: '^[\\dPp]' },
        { type: 'integer', minimum: 0 },
      ],
    };
  return { ...TEXT, pattern: spec.format?.pattern.source };
}

function property(key: string, spec: OptionSpec) {
  return {
    description: spec.flag?.startsWith('--no-') ? `false: ${spec.help}` : spec.help,
    default: spec.type === 'duration' && spec.default !== undefined ? formatDuration(spec.default) : spec.default,
    anyOf: [valuesOf(key, spec), { type: 'null' }],
  };
}

export function configSchema(): string {
  const options = { $ref: '#/definitions/options' };
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'davit.yaml',
    type: 'object',
    required: ['name', 'targets'],
    additionalProperties: false,
    properties: {
      name: {
        description: "the application's name; the inventory defaults to NAME-inventory",
        ...TEXT,
        pattern: APPLICATION_NAME.source,
      },
      defaults: options,
      targets: {
        description: 'the places to deploy to, by name',
        type: 'object',
        minProperties: 1,
        propertyNames: { pattern: TARGET_NAME.source },
        additionalProperties: options,
      },
      waves: {
        description: "the targets in order; a wave's run side by side (default: one target a wave)",
        type: 'array',
        items: { anyOf: [TEXT, { type: 'array', minItems: 1, items: TEXT }] },
      },
    },
    definitions: {
      options: {
        type: ['object', 'null'],
        additionalProperties: false,
        properties: Object.fromEntries([...CONFIG_KEYS].map(([key, { spec }]) => [key, property(key, spec)])),
      },
    },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await writeFile(SCHEMA_FILE, configSchema());
