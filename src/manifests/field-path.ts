import { dig, isJsonObject, type Json } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';

const BRACKET = /^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]/;
const LIST_KEY = /([\w.-]*)=("(?:[^"\\]|\\.)*"|[^,]*)/g;

/**
 * Parses a field path from an API error: `spec.containers[0].image`, `metadata.labels[app.kubernetes.io/name]`,
 * `data.my.dotted.key` or `.spec.containers[name="web"].image`. The object is used to tell which dots are part of a
 * key.
 */
export function parseFieldPath(text: string, object: KubeObject): FieldPath {
  const path: (string | number)[] = [];
  let parent: Json | undefined = object;
  let rest = text;
  while (rest !== '') {
    const [bracket, inside = ''] = BRACKET.exec(rest) ?? [];
    let step: string | number | undefined;
    if (bracket) {
      step = Array.isArray(parent) || (parent === undefined && /^\d+$/.test(inside)) ? indexIn(parent, inside) : inside;
      rest = rest.slice(bracket.length);
    } else {
      rest = rest.replace(/^\./, '');
      step = keyIn(parent, rest);
      rest = rest.slice(step.length);
    }
    if (step === undefined) break;
    if (step === '') continue;
    path.push(step);
    parent = dig(parent, step);
  }
  return path;
}

/** The longest key of the parent that the text starts with, or else the text's first word. */
function keyIn(parent: Json | undefined, text: string): string {
  const keys = isJsonObject(parent) ? Object.keys(parent) : [];
  const fitting = keys.filter((key) => key && text.startsWith(key) && /^[.[]?$/.test(text.charAt(key.length)));
  return fitting.sort((a, b) => b.length - a.length)[0] ?? /^\[?[^.[]*/.exec(text)?.[0] ?? '';
}

/** Finds a list item by `0`, `name="web"`, `containerPort=80,protocol="TCP"`, `="a-finalizer"` or a bare name. */
function indexIn(list: Json[] | undefined, selector: string): number | undefined {
  if (/^\d+$/.test(selector)) return Number(selector);
  const keys = [...selector.matchAll(LIST_KEY)].map(([, key = '', value = '']) => ({ key, value }));
  if (keys.length === 0) keys.push({ key: 'name', value: selector });
  const agreement = (item: Json) => {
    // The server fills in defaults, such as a port's protocol, that the manifest leaves out.
    const stated = keys
      .map(({ key, value }) => ({ value, own: key ? dig(item, key) : item }))
      .filter(({ own }) => own !== undefined);
    return stated.every(({ own, value }) => value === String(own) || value === JSON.stringify(String(own)))
      ? stated.length
      : 0;
  };
  const scores = (list ?? []).map(agreement);
  const best = scores.reduce((a, b) => Math.max(a, b), 0);
  return best > 0 ? scores.indexOf(best) : undefined;
}

/** Formats a path like `spec.containers[0].image`. A key with special characters goes in brackets. */
export function formatFieldPath(path: FieldPath): string {
  const steps = path.map((step) => (typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${step}]`));
  return steps.join('').replace(/^\./, '');
}
