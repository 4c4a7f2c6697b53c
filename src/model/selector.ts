import { DavitError } from './errors.js';
import type { KubeObject } from './object.js';

export type Labels = Record<string, string>;

const NAME = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
const TERM = new RegExp(`^((?:[a-z0-9.-]+/)?${NAME})\\s*=\\s*(${NAME})?$`);

/** Parses `k=v[,k=v]`. Only equality is supported, because every object in the set must carry these labels. */
export function parseSelector(text: string): Labels {
  const labels = new Map<string, string>();
  for (const term of text.split(',')) {
    const [, key, value = ''] = TERM.exec(term.trim()) ?? [];
    if (key === undefined) {
      throw new DavitError(`The selector "${text}" is not valid at "${term}". Write key=value[,key=value].`);
    }
    if ((labels.get(key) ?? value) !== value) {
      throw new DavitError(`The selector "${text}" has two values for "${key}", so nothing can match it. Keep one.`);
    }
    labels.set(key, value);
  }
  return Object.fromEntries(labels);
}

/** Formats labels in sorted order, so that equal selectors give equal text. */
export function formatSelector(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort()
    .join(',');
}

export function matchesSelector(object: KubeObject, selector: Labels): boolean {
  return Object.entries(selector).every(([key, value]) => object.metadata.labels?.[key] === value);
}
