// Which objects an informer asks the server for. One scope serves as many waits as a selector can express.
import { isLabelValue, MAX_SELECTOR_VALUES, nameSelector } from '../kube/selection.js';
import type { Labels } from '../model/selector.js';

/** What a wait has to see of a kind: one object, or all that have these labels. */
export type Interest = { name: string } | { labels: Labels };

/** One object, or those that have one of the values for each label. */
export type Scope = { name: string } | { values: ReadonlyMap<string, ReadonlySet<string>> };

export const EVERYTHING: Interest = { labels: {} };

export function scopeOf(interest: Interest): Scope {
  if ('name' in interest) return interest;
  const usable = Object.entries(interest.labels).filter(([, value]) => isLabelValue(value));
  return { values: new Map(usable.map(([key, value]) => [key, new Set([value])])) };
}

export function isEverything(scope: Scope): boolean {
  return 'values' in scope && scope.values.size === 0;
}

export function covers(scope: Scope, interest: Interest): boolean {
  if ('name' in scope) return 'name' in interest && interest.name === scope.name;
  const labels = 'labels' in interest ? interest.labels : {};
  return [...scope.values].every(([key, values]) => values.has(labels[key] ?? ''));
}

/** A scope that also covers the interest, if the two have a label in common. */
export function widened(scope: Scope, interest: Interest): Scope | undefined {
  const added = scopeOf(interest);
  if ('name' in scope || 'name' in added) return undefined;
  const common = [...scope.values].flatMap(([key, values]) => {
    const more = added.values.get(key);
    return more ? [[key, new Set([...values, ...more])] as const] : [];
  });
  return common.length > 0
    ? { values: new Map(common.filter(([, { size }]) => size <= MAX_SELECTOR_VALUES)) }
    : undefined;
}

/** An interest that includes both. */
export function joined(a: Interest, b: Interest): Interest {
  if ('name' in a || 'name' in b) return EVERYTHING;
  return { labels: Object.fromEntries(Object.entries(a.labels).filter(([key, value]) => b.labels[key] === value)) };
}

export function selectorsOf(scope: Scope): { labelSelector?: string; fieldSelector?: string } {
  if ('name' in scope) return { fieldSelector: nameSelector(scope.name) };
  return { labelSelector: [...scope.values].map(([key, values]) => `${key} in (${[...values]})`).join() || undefined };
}
