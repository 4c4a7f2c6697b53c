import type { RolloutCondition, RolloutConditions } from '../model/directives.js';
import { DavitError, messageOf } from '../model/errors.js';
import { isJsonObject, type Json, type JsonObject } from '../model/json.js';
import { isJsonPath } from './json-path.js';

const EXAMPLE = '{"success_conditions": [{"path": "$.status.phase", "value": "Running"}]}';

const DEFAULTS: RolloutConditions = {
  success: [{ path: '$.status.conditions[?(@.type == "Ready")].status', value: 'True' }],
  failure: [
    {
      path: '$.status.conditions[?(@.type == "Failed")].status',
      value: 'True',
      errorMessagePath: '$.status.conditions[?(@.type == "Failed")].message',
    },
  ],
};

/** Reads the value of an `instance-rollout-conditions` or `rollout-conditions` annotation. */
export function parseRolloutConditions(text: string): RolloutConditions {
  if (text.trim().toLowerCase() === 'true') return DEFAULTS;
  const document = parseDocument(text);
  refuseUnknownKeys(document, ['success_conditions', 'failure_conditions'], 'the JSON');
  const success = parseList(document, 'success_conditions');
  if (success.length === 0) throw new DavitError(`success_conditions needs at least one entry, as in ${EXAMPLE}`);
  return { success, failure: parseList(document, 'failure_conditions') };
}

function parseDocument(text: string): JsonObject {
  let document: Json;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw new DavitError(`it is neither "true" nor valid JSON (${messageOf(error)}). Write it like ${EXAMPLE}`);
  }
  if (!isJsonObject(document)) throw new DavitError(`it must be "true" or a JSON object like ${EXAMPLE}`);
  return document;
}

function parseList(document: JsonObject, key: string): RolloutCondition[] {
  const entries = document[key] ?? [];
  if (!Array.isArray(entries)) throw new DavitError(`${key} must be a list, as in ${EXAMPLE}`);
  return entries.map((entry, index) => parseEntry(entry, `${key}[${index}]`));
}

function parseEntry(entry: Json, place: string): RolloutCondition {
  if (!isJsonObject(entry)) throw new DavitError(`${place} must be an object with a "path" and a "value"`);
  refuseUnknownKeys(entry, ['path', 'value', 'custom_error_msg', 'error_msg_path'], place);
  const { path, value, custom_error_msg: message, error_msg_path: messagePath } = entry;
  if (value === undefined || typeof value === 'object') {
    throw new DavitError(`${place} needs a "value" that is a string, a number or a boolean`);
  }
  if (message !== undefined && typeof message !== 'string') {
    throw new DavitError(`${place}.custom_error_msg must be a string`);
  }
  return {
    path: parsePath(path, `${place}.path`),
    value: String(value),
    ...(message !== undefined && { customErrorMessage: message }),
    ...(messagePath !== undefined && { errorMessagePath: parsePath(messagePath, `${place}.error_msg_path`) }),
  };
}

function parsePath(path: Json | undefined, place: string): string {
  if (typeof path === 'string' && isJsonPath(path)) return path;
  const found = path === undefined ? 'is missing' : `is not a valid JSONPath: ${JSON.stringify(path)}`;
  throw new DavitError(`${place} ${found}. Write it like $.status.conditions[?(@.type == 'Ready')].status`);
}

// A misspelt `failure_conditions` would otherwise turn every failure into a timeout.
function refuseUnknownKeys(object: JsonObject, known: string[], place: string): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new DavitError(`${place} has an unknown key "${unknown}". Use ${known.join(', ')}`);
}
