import { diffChars } from 'diff';

/** The known word that a misspelt one is closest to, if any is close. Case and separators do not count. */
export function closest(word: string, known: Iterable<string>): string | undefined {
  const bare = (text: string) => text.toLowerCase().replace(/[-_\s]/g, '');
  const maxEditLength = Math.min(4, Math.max(2, Math.floor(word.length / 2)));
  const distances = [...known].flatMap((candidate) => {
    const edits = diffChars(bare(word), bare(candidate), { maxEditLength })?.filter((it) => it.added || it.removed);
    return edits ? { candidate, distance: edits.reduce((sum, { count }) => sum + count, 0) } : [];
  });
  return distances.sort((a, b) => a.distance - b.distance)[0]?.candidate;
}

/** `Did you mean "staging"?`, or else the fallback. */
export function suggest(word: string, known: Iterable<string>, fallback: string): string {
  const match = closest(word, known);
  return match === undefined ? fallback : `Did you mean "${match}"?`;
}
