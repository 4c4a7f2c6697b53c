// How much of a history is kept.
import { dig } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { goodReleases } from './choose.js';
import type { Header } from './header.js';
import { type History, listedParts, newestOf, partNames, storedParts } from './history.js';

/** The most Secrets, of 1 MB each, that a set's bodies may take. etcd holds 2 GB by default. */
export const MAX_PARTS = 128;
/** Controllers create Secrets too, and cannot ask davit for room. */
const MOST_LEFT_FREE = 5;

/** The revisions to forget: all but the newest `count`, the last good one and the one that runs. */
export function expiredRevisions(history: History, count: number): number[] {
  const kept = [goodReleases(history)[0]?.revision, newestOf(history)?.restoredTo];
  const all = [...history.headers.map(({ revision }) => revision), ...history.damaged].sort((a, b) => b - a);
  return all.slice(count).filter((revision) => !kept.includes(revision));
}

/** The Secrets to delete: those of no release, and those of the oldest ones beyond `budget`. */
export function surplusParts(history: History, budget = MAX_PARTS): KubeObject[] {
  const [lastGood] = goodReleases(history);
  const kept = new Set<string>();
  for (const header of [lastGood ?? [], history.headers.toReversed()].flat()) {
    const names = isWanted(history, header) ? partNames(history, header.body).filter((name) => !kept.has(name)) : [];
    if (header === lastGood || kept.size + names.length <= budget) for (const name of names) kept.add(name);
  }
  return listedParts(history).filter(({ metadata }) => !kept.has(metadata.name ?? ''));
}

/** An incomplete body is of no use, unless a deploy without the lock may still be writing it. */
function isWanted(history: History, header: Header): boolean {
  const isBeingWritten = header.status === 'running' && header === newestOf(history);
  return storedParts(history, header) !== undefined || (isBeingWritten && header.body.parts <= MAX_PARTS);
}

/**
 * The Secrets or the ConfigMaps of these histories, in the order in which they give way to the application: what is of
 * no use, then bad releases, then good ones, and a set's last good one last. Within each, this set's and the oldest first.
 */
export function mostExpendable(histories: readonly History[], kind: string, setId: string): KubeObject[] {
  const ordered = histories.toSorted((a, b) => Number(b.setId === setId) - Number(a.setId === setId));
  if (kind === 'ConfigMap') return ordered.flatMap(({ configMap }) => configMap ?? []);
  const partsOf = (choose: (history: History) => readonly Header[]) =>
    ordered.flatMap((history) => choose(history).flatMap((header) => storedParts(history, header) ?? []));
  const mostValuableFirst = [
    ...partsOf((history) => goodReleases(history).slice(0, 1)).reverse(),
    ...partsOf((history) => goodReleases(history).reverse()).reverse(),
    ...partsOf(({ headers }) => headers).reverse(),
    ...ordered.flatMap(listedParts),
  ];
  return [...new Set(mostValuableFirst)].reverse();
}

export interface Room {
  /** How many Secrets can be created now. */
  spare: number;
  /** How many the history may keep. */
  budget: number;
}

/** What the quotas leave for a history that has `held` Secrets, once the application has created `needed` more. */
export function roomIn(quotas: readonly KubeObject[], held: number, needed: number): Room {
  const left = quotas.flatMap((quota) =>
    ['secrets', 'count/secrets'].map(
      (name) => Number(dig(quota, 'spec', 'hard', name)) - Number(dig(quota, 'status', 'used', name) ?? 0),
    ),
  );
  const spare = Math.min(...left.filter(Number.isFinite)) - needed;
  const leftFree = Math.min(Math.max(Math.floor((spare + held) / 2), 1), MOST_LEFT_FREE);
  return { spare, budget: Math.min(spare + held - leftFree, MAX_PARTS) };
}
