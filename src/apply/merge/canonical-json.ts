import type { Json } from '../../model/json.js';

const ESCAPED = /[<>&\u2028\u2029]/g;
const ABOVE_SURROGATES = /[\ud800-\uffff]/;

/** Serializes JSON as Go does: compact, with keys sorted by UTF-8 bytes and HTML characters escaped. */
export function canonicalJson(value: Json): string {
  return write(value).replace(ESCAPED, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function write(value: Json): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(write).join(',')}]`;
  let members = '';
  for (const key of sortByBytes(Object.keys(value))) {
    const member = value[key];
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${write(member)}`;
  }
  return `{${members}}`;
}

function sortByBytes(keys: string[]): string[] {
  // Sorting by UTF-16 is much faster, and only differs from UTF-8 order for surrogates and higher code units.
  if (!keys.some((key) => ABOVE_SURROGATES.test(key))) return keys.sort();
  return keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}
