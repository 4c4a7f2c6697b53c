// The masker knows neither the value that a decrypted one replaces, nor short ones, so a diff hides them by field.
import { oncePer } from '../model/collections.js';
import { dig, isJsonObject, type Json } from '../model/json.js';
import type { FieldPath, ManifestSecrets } from '../model/manifest.js';
import { createMasker } from '../model/masking.js';
import { type SecretValue, secrecyOf } from '../model/secrecy.js';

type Version = Json | undefined;
type Leaf = string | number | bigint | boolean;

const IDENTITY = /^(apiVersion|kind|metadata\.name|metadata\.namespace)$/;

/** Both versions of an object, with the values of each field that holds a secret replaced by whether they change. */
export function hideDecrypted(before: Version, after: Version, secrets: ManifestSecrets): [Version, Version] {
  const isSecret = secrets.isWhole ? () => true : secretTest(secrets.values);
  const secretFields = new Set<string>();
  /** The new values that hold no secret, such as the other items of a list. */
  const plain = new Set<string>();
  for (const version of [before, after]) {
    mapLeaves(version, [], (leaf, path) => {
      if (isSecret(String(leaf))) secretFields.add(fieldOf(path));
      else if (version === after) plain.add(`${fieldOf(path)}=${leaf}`);
      return leaf;
    });
  }

  const hide = (version: Version, other: Version, ifChanged: string) =>
    mapLeaves(version, [], (leaf, path) => {
      const field = fieldOf(path);
      if (!secretFields.has(field) || IDENTITY.test(field) || plain.has(`${field}=${leaf}`)) return leaf;
      return (dig(other, ...path) ?? leaf) === leaf ? '(hidden)' : ifChanged;
    });
  return [hide(before, after, '(hidden, before)'), hide(after, before, '(hidden, after)')];
}

/** Indexes are left out, because the old value may be at another place in its list. */
function fieldOf(path: FieldPath): string {
  return path.filter((step) => typeof step === 'string').join('.');
}

/** All objects from templates, or from a chart, share one list of secrets. */
const secretTest = oncePer((secrets: readonly SecretValue[]): ((text: string) => boolean) => {
  // It also finds a value that a template has quoted or encoded.
  const masker = createMasker();
  for (const { value } of secrets) masker.addValue(value);
  // A short value counts only as a whole word, or else "1" would hide nearly everything.
  const short = [
    ...new Set(secrets.flatMap(({ value }) => (value && secrecyOf(value) === 'never' ? words(value) : []))),
  ];
  const hasShort = (spaced: string) => short.some((value) => spaced.includes(value));
  // YAML folds a long value and doubles its apostrophes.
  const unfolded = (text: string) => text.replace(/\s+/g, ' ').replaceAll("''", "'");
  for (const { value } of secrets) masker.addValue(unfolded(value));
  const decoded = (text: string) => (/^[A-Za-z\d+/]+=*$/.test(text) ? Buffer.from(text, 'base64').toString() : '');
  return (text) =>
    [text, unfolded(text), decoded(text)].some((form) => masker.maskText(form) !== form) ||
    (short.length > 0 && hasShort(words(text)));
});

/** Puts a NUL on both sides of each word and of each other character. */
function words(text: string): string {
  return `\0${text.match(/[\p{L}\p{N}]+|./gsu)?.join('\0')}\0`;
}

function mapLeaves(value: Version, path: FieldPath, map: (leaf: Leaf, path: FieldPath) => Leaf): Version {
  if (value === undefined || value === null) return value;
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, [...path, index], map) ?? null);
  if (!isJsonObject(value)) return map(value, path);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, [...path, key], map)]));
}
