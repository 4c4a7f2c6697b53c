import { isUtf8 } from 'node:buffer';
import { digString, isJsonObject, type Json } from './json.js';
import { CUT_MARK, withCutMark } from './long-line.js';
import type { KubeObject } from './object.js';
import { COMMON_WORDS, MIN_VALUE_LENGTH, type Secrecy, secrecyOf, urlPasswordIn } from './secrecy.js';
import { CONFIG_KEY } from './stored-keys.js';
import { StringIndex } from './string-index.js';
import { withoutEscapes, withoutUnfinishedEscape } from './text.js';

/** A fragment, such as one line of a value or part of its base64, must be longer to be distinctive. */
const MIN_FRAGMENT_LENGTH = 8;
/** Beyond this, encodings of what is already base64, or is no text, would cost much memory and hide nothing more. */
const LARGE_LENGTH = 16_384;
const MASK = '***';
const REFUSED_VALUE = /(?<=(?:Invalid|Unsupported|Duplicate) value: )(?:"(?:[^"\\]|\\.)*"|.*)/g;

/** The event fields that contain free text. The others contain names and enumerated values, which programs rely on. */
const FREE_TEXT = new Set(['message', 'text', 'hint', 'lines', 'diff']);

export interface Masker {
  /** `key` is what the value is stored under, which tells a credential from a setting. */
  addValue(value: string | undefined, key?: string): void;
  /** A value that may be secret, or just a setting. It is masked only where the API server quotes it in a refusal. */
  addSetting(value: string): void;
  /** Does nothing unless the object is a Secret. */
  addSecret(object: KubeObject): void;
  /** Names that the output shows anyway. A Secret's value that is one of them is masked only if it is a credential. */
  addNames(names: Iterable<string>): void;
  /** Returns a copy of an event with every known value masked. */
  mask<T>(event: T): T;
  maskText(text: string): string;
}

/** `onValue` is called once for each new value, so that another masker can learn it too. */
export function createMasker(onValue?: (value: string) => void): Masker {
  const values = new Map<string, Secrecy>();
  const forms = new StringIndex();
  const names = new Set(COMMON_WORDS);
  /** The forms that come only from values that may be names. Names are checked late, because they can arrive later. */
  const mayBeNames = new Set<string>();

  let settings: Masker | undefined;

  function add(value: string | undefined, key?: string, formsFor = formsOf): void {
    if (!value) return;
    const [known, secrecy] = [values.get(value), secrecyOf(value, key)];
    if (secrecy === 'never' || known === secrecy || known === 'always') return;
    values.set(value, secrecy);
    if (!known) onValue?.(value);
    for (const form of formsFor(value)) {
      const isNew = forms.add(form);
      if (secrecy === 'always' || (form !== value.trim() && form !== value)) mayBeNames.delete(form);
      else if (isNew) mayBeNames.add(form);
    }
  }

  function addSecret(object: KubeObject): void {
    if (object.kind !== 'Secret') return;
    add(digString(object, 'metadata', 'annotations', CONFIG_KEY));
    for (const { value, key } of valuesIn(object.stringData)) add(value, key);
    for (const { value, key } of valuesIn(object.data)) {
      const bytes = Buffer.from(value, 'base64');
      const isLarge = value.length > LARGE_LENGTH;
      add(bytes.toString(), key, isLarge && !isUtf8(bytes) ? linesOf : formsOf);
      // Also mask the value as written: it may be binary, or plain text that someone forgot to encode.
      if (value.length > MIN_VALUE_LENGTH) add(value, key, isLarge ? asWritten : formsOf);
    }
  }

  const isName = (form: string) => mayBeNames.has(form) && names.has(form.trim());

  function maskText(text: string): string {
    if (text.endsWith(CUT_MARK)) return withCutMark(maskCutText(text.slice(0, -CUT_MARK.length)));
    const masked = maskForms(settings ? text.replace(REFUSED_VALUE, settings.maskText) : text);
    // Colour codes inside a value hide it from the search, but a terminal or a reporter would show it whole.
    const shown = withoutEscapes(masked);
    const maskedAsShown = shown === masked ? shown : maskForms(shown);
    return maskedAsShown === shown ? masked : maskedAsShown;
  }

  /** Each pass drops the end of the text, as far as that could be the start of a value. */
  function maskCutText(text: string): string {
    const maskRefused = (value: string, at: number) => {
      const mark = at + value.length === text.length ? CUT_MARK : '';
      const masked = settings?.maskText(value + mark) ?? '';
      return masked.slice(0, masked.length - mark.length);
    };
    const masked = maskForms(settings ? text.replace(REFUSED_VALUE, maskRefused) : text, true);
    return maskForms(withoutEscapes(withoutUnfinishedEscape(masked)), true);
  }

  function maskForms(text: string, isCut = false): string {
    const hidden: { start: number; end: number }[] = [];
    const openFrom = forms.search(text, (form, start) => {
      if (isName(form)) return;
      const last = hidden.at(-1);
      if (last && start < last.end) last.end = Math.max(last.end, start + form.length);
      else hidden.push({ start, end: start + form.length });
    });
    const shownUntil = isCut ? openFrom : text.length;
    const pieces: string[] = [];
    let from = 0;
    for (const { start, end } of hidden) {
      if (start > shownUntil) break;
      pieces.push(text.slice(from, start));
      from = end;
    }
    return [...pieces, text.slice(from, shownUntil)].join(MASK);
  }

  function maskValue(value: unknown, free: boolean): unknown {
    if (typeof value === 'string') return free ? maskText(value) : value;
    if (Array.isArray(value)) return value.map((item) => maskValue(item, free));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskValue(item, FREE_TEXT.has(key))]));
  }

  return {
    addValue: (value, key) => add(value, key),
    addSetting(value) {
      settings ??= createMasker();
      settings.addValue(value);
    },
    addSecret,
    addNames(added) {
      for (const name of added) names.add(name);
    },
    maskText,
    mask: <T>(event: T) => (forms.isEmpty ? event : (maskValue(event, false) as T)),
  };
}

/** Collects values of any depth and type, because errors tend to be about malformed Secrets. */
function valuesIn(value: Json | undefined, path: string[] = []): { value: string; key?: string }[] {
  if (value === null || value === undefined) return [];
  if (typeof value !== 'object') return [{ value: String(value), key: path.length === 1 ? path[0] : undefined }];
  return Object.entries(value).flatMap(([key, item]) => valuesIn(item, [...path, key]));
}

function linesOf(value: string): string[] {
  return value
    .split('\n')
    .map((line) => line.trim())
    .filter(({ length }) => length >= MIN_FRAGMENT_LENGTH);
}

/** The lines that `base64` prints. */
function wrapped(base64: string): string[] {
  return (base64.match(/.{1,76}/g) ?? []).filter(({ length }) => length >= MIN_FRAGMENT_LENGTH);
}

function asWritten(value: string): string[] {
  return [...linesOf(value), ...wrapped(value)];
}

/** The encodings in which a value may appear in a log or an error. */
export function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = bytes.toString('base64');
  const quoted = JSON.stringify(value).slice(1, -1);
  const quotedByGo = quoted.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const quotedByShells = [`'\\''`, `'"'"'`].map((quote) => value.replaceAll("'", quote));
  const whole = [
    value,
    value.trim(),
    quoted,
    quotedByGo,
    ...quotedByShells,
    base64,
    encodeURIComponent(bytes.toString()),
  ];

  // Inside a longer base64 text, such as `user:password`, the value starts at any of three offsets.
  const embedded = [0, 1, 2].map((skip) => bytes.toString('base64', skip, bytes.length - ((bytes.length - skip) % 3)));
  // Database drivers parse a URL and may print its password separately.
  const password = urlPasswordIn(value) ?? '';
  return [
    ...whole.filter((form) => form.length >= MIN_VALUE_LENGTH),
    ...[...embedded, password].filter((form) => form.length >= MIN_FRAGMENT_LENGTH),
    ...wrapped(base64),
    ...linesOf(value),
  ];
}
