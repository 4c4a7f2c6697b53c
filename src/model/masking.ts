import { isJsonObject } from './json.js';
import type { KubeObject } from './object.js';
import { withoutEscapes } from './text.js';

/** Shorter values, such as `1` or `on`, would blank out ordinary words and give the value away by doing so. */
const SHORTEST_VALUE = 4;
/** A line of a longer value, or a piece of its base64, has to be more distinctive than that. */
const SHORTEST_FRAGMENT = 8;
const MASK = '***';

/** The fields of events that hold free text. The others hold names and enumerated values, which programs match. */
const FREE_TEXT = new Set(['message', 'text', 'hint', 'lines', 'diff']);

export interface Masker {
  addValue(value: string | undefined): void;
  /** Does nothing unless the object is a Secret. */
  addSecret(object: KubeObject): void;
  /** A copy of an event with every known value hidden. */
  mask<T>(event: T): T;
  maskText(text: string): string;
}

/** `onValue` is called once for each new value, so that another masker can learn it too. */
export function createMasker(onValue?: (value: string) => void): Masker {
  const values = new Set<string>();
  const byPrefix = new Map<string, Set<string>>();

  function addValue(value: string | undefined): void {
    if (!value || values.has(value)) return;
    values.add(value);
    onValue?.(value);
    if (value.length < SHORTEST_VALUE) return;
    for (const form of formsOf(value)) {
      const prefix = form.slice(0, SHORTEST_VALUE);
      byPrefix.set(prefix, (byPrefix.get(prefix) ?? new Set()).add(form));
    }
  }

  function addSecret(object: KubeObject): void {
    if (object.kind !== 'Secret') return;
    for (const value of valuesIn(object.stringData)) addValue(value);
    for (const value of valuesIn(object.data)) {
      addValue(Buffer.from(value, 'base64').toString());
      // As written too: it may be binary, or a plain value that someone forgot to encode.
      if (value.length > SHORTEST_VALUE) addValue(value);
    }
  }

  function maskText(text: string): string {
    const masked = maskForms(text);
    // Colours inside a value hide it from the search, and a terminal or a reporter then joins it up again.
    const shown = withoutEscapes(masked);
    const maskedAsShown = shown === masked ? shown : maskForms(shown);
    return maskedAsShown === shown ? masked : maskedAsShown;
  }

  function maskForms(text: string): string {
    let masked = '';
    let hiddenUntil = 0;
    for (let at = 0; at < text.length; at++) {
      const wasHidden = at < hiddenUntil;
      for (const form of byPrefix.get(text.slice(at, at + SHORTEST_VALUE)) ?? []) {
        if (text.startsWith(form, at)) hiddenUntil = Math.max(hiddenUntil, at + form.length);
      }
      if (!wasHidden) masked += at < hiddenUntil ? MASK : text[at];
    }
    return masked;
  }

  function maskValue(value: unknown, free: boolean): unknown {
    if (typeof value === 'string') return free ? maskText(value) : value;
    if (Array.isArray(value)) return value.map((item) => maskValue(item, free));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskValue(item, FREE_TEXT.has(key))]));
  }

  return {
    addValue,
    addSecret,
    maskText,
    mask: <T>(event: T) => (byPrefix.size > 0 ? (maskValue(event, false) as T) : event),
  };
}

/** At any depth and of any type, since it is the malformed Secret that errors are about. */
function valuesIn(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}

/** The ways in which a value turns up in a log or an error. */
function formsOf(value: string): string[] {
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
  const wrapped = base64.match(/.{1,76}/g) ?? [];
  const lines = value.split('\n').map((line) => line.trim());
  // Database drivers take a URL apart, and print its pieces in an order of their own.
  const password = /:\/\/[^\s:/@]*:([^\s/]+)@/.exec(value)?.slice(1) ?? [];
  return [
    ...whole.filter((form) => form.length >= SHORTEST_VALUE),
    ...[...embedded, ...wrapped, ...lines, ...password].filter((form) => form.length >= SHORTEST_FRAGMENT),
  ];
}
