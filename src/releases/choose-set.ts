import { DavitError } from '../model/errors.js';
import type { KubeObject } from '../model/object.js';
import type { SetName } from '../model/release.js';
import { matchesSelector, parseSelector } from '../model/selector.js';
import type { History } from './history.js';
import { commandLine, flagsOf } from './set-name.js';

/**
 * The set that the flags name, or else the only one. `known` has the sets of the namespace, with undefined for one
 * whose record does not say which it is.
 */
export function chooseSet(
  named: SetName | undefined,
  known: readonly (SetName | undefined)[],
  namespace: string,
): SetName {
  if (named) {
    const alike = known.filter((set) => named.selector !== undefined && set?.selector === named.selector);
    return !named.global && alike.length > 0 && alike.every((set) => set?.global) ? { ...named, global: true } : named;
  }
  const [only] = known;
  if (known.length === 0) return {};
  // Nobody who names a namespace expects to act on cluster-scoped objects.
  if (known.length === 1 && only && !only.global) return only;
  throw new DavitError(`Say which set of the namespace "${namespace}" you mean:\n${listSets(known)}`);
}

export function listSets(known: readonly (SetName | undefined)[]): string {
  const lines = known.map((set) =>
    set ? commandLine(flagsOf(set)) : 'one with a damaged record: pass the flags that deploy it',
  );
  return [...new Set(lines)]
    .sort()
    .map((line) => `  ${line}`)
    .join('\n');
}

/**
 * A whole namespace's history outlives its move to selectors. The test picks the objects of those that have been
 * deployed since, which are no longer its own.
 */
export function heldByNewerSets(history: History, others: readonly History[]): (object: KubeObject) => boolean {
  const deployedAt = ({ headers }: History) => Date.parse(headers.at(-1)?.startedAt ?? '') || 0;
  const newer = others.filter((other) => history.setId === 'namespace' && deployedAt(other) > deployedAt(history));
  const selectors = newer.flatMap(({ set }) => (set?.selector && !set.global ? [parseSelector(set.selector)] : []));
  return (object) => selectors.some((selector) => matchesSelector(object, selector));
}
