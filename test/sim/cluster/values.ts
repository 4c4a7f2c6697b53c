// Stored objects are deeply frozen, so versions of an object share their unchanged parts and nothing is cloned to be read.

export const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

export function isEmpty(map) {
  for (const _ in map) return false;
  return true;
}

/** A deeply frozen copy without undefined fields, as if it had been sent as JSON. Frozen parts are shared. */
export function frozen(value) {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  if (Array.isArray(value)) return Object.freeze(value.map(frozen));
  const copy = {};
  for (const key in value) if (value[key] !== undefined) copy[key] = frozen(value[key]);
  return Object.freeze(copy);
}

/** Deep equality, in which an undefined field is absent. */
export function equal(a, b) {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  for (const key in a) if (!equal(a[key], b[key])) return false;
  for (const key in b) if (a[key] === undefined && b[key] !== undefined) return false;
  return true;
}

export const withMetadata = (object, fields) => ({ ...object, metadata: { ...object.metadata, ...fields } });
export const withSpec = (object, fields) => ({ ...object, spec: { ...object.spec, ...fields } });

export const sum = (items, count) => items.reduce((total, item) => total + (count(item) ?? 0), 0);

let latest = { second: Number.NaN, text: '' };

/** A time as Kubernetes writes it, in whole seconds. */
export function timestamp(ms = Date.now()) {
  const second = Math.floor(ms / 1000);
  if (second !== latest.second) latest = { second, text: `${new Date(ms).toISOString().slice(0, 19)}Z` };
  return latest.text;
}
