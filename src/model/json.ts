/** JSON as Kubernetes uses it. An integer that a double cannot hold exactly is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path of keys and indexes, or undefined if the path does not exist. */
export function dig(value: Json | undefined, ...path: (string | number)[]): Json | undefined {
  let current = value;
  for (const step of path) {
    if (typeof step === 'number') current = Array.isArray(current) ? current[step] : undefined;
    else current = isJsonObject(current) && Object.hasOwn(current, step) ? current[step] : undefined;
  }
  return current;
}

export function digString(value: Json | undefined, ...path: (string | number)[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

/** The mappings in the list at a path, or an empty array if there is no list. */
export function digObjects(value: Json | undefined, ...path: (string | number)[]): JsonObject[] {
  const found = dig(value, ...path);
  return Array.isArray(found) ? found.filter(isJsonObject) : [];
}

/** Sets an own field, even one named `__proto__`. An undefined value removes the field. */
export function setField(of: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) delete of[key];
  else if (key !== '__proto__') of[key] = value;
  else Object.defineProperty(of, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Merges mappings at every depth. Any other value of `from` replaces the one in `into`. */
export function mergeInto(into: JsonObject, from: JsonObject): void {
  for (const [key, value] of Object.entries(from)) {
    const present = dig(into, key);
    if (isJsonObject(present) && isJsonObject(value)) mergeInto(present, value);
    else setField(into, key, value);
  }
}

/** Deep equality, in which a key set to undefined is absent. */
export function jsonEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((x, i) => jsonEqual(x, b[i]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  return (
    Object.keys(a).every((key) => jsonEqual(a[key], dig(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || Object.hasOwn(a, key))
  );
}

// Node 20 has no JSON.rawJSON, so a large integer passes through JSON.parse and JSON.stringify as a prefixed string.
const BIG = `bigint-${Math.random().toString(36).slice(2)}:`;
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
/** Written out, because V8 then skips most of the text. */
const SIXTEEN_DIGITS = new RegExp('\\d'.repeat(16));
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const TAGGED = new RegExp(`"${BIG}(-?\\d+)"`, 'g');

/** JSON.parse that keeps 64-bit integers exact. */
export function parseJson(text: string): Json {
  if (!SIXTEEN_DIGITS.test(text) || !LONG_INTEGER.test(text)) return JSON.parse(text);
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?[1-9]\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${BIG}${token}"` : token,
  );
  return JSON.parse(tagged, (_key, value: Json) =>
    typeof value === 'string' && value.startsWith(BIG) ? BigInt(value.slice(BIG.length)) : value,
  );
}

/** JSON.stringify that writes a bigint as a number. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? BIG + item : item)).replace(TAGGED, '$1');
  }
}
