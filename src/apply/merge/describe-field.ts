import { dig, type JsonObject, stringifyJson } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { field } from './values.js';

const ITEM_KEYS = ['mountPath', 'containerPort', 'port', 'name'];

/** Names list items by a key, as the server's conflicts do: `spec.containers[name="web"].image`. */
export function describeField(object: JsonObject, path: FieldPath): string {
  const steps = path.map((step, depth) => {
    if (typeof step === 'string') return /^[\w-]+$/.test(step) ? `.${step}` : `[${step}]`;
    const item = dig(object, ...path.slice(0, depth + 1));
    const key = ITEM_KEYS.find((name) => ['string', 'number'].includes(typeof field(item, name)));
    return key ? `[${key}=${stringifyJson(field(item, key))}]` : `[${step}]`;
  });
  return steps.join('').replace(/^\./, '');
}
