// Which lines two texts share, in a time that follows their length.
import { diffArrays } from 'diff';

/** A line's index in the old text, and in the new. */
export type Pair = readonly [number, number];

/** The search for the shortest diff takes the square of its edits, so these may grow with the root of the lines. */
const EDITS_PER_ROOT = 8;

/** Equal lines, in the order of both texts. They are as many as possible, unless very many lines have moved. */
export function commonLines(before: readonly string[], after: readonly string[]): Pair[] {
  return longest(before, after) ?? aroundUniqueLines(before, after);
}

/** Undefined if finding them would take too long. */
function longest(before: readonly string[], after: readonly string[]): Pair[] | undefined {
  // A line that only one side has needs no search, so it does not count as an edit.
  const [left, right] = [alsoIn(before, after), alsoIn(after, before)];
  const maxEditLength = Math.ceil(EDITS_PER_ROOT * Math.sqrt(before.length + after.length));
  const changes = diffArrays(left.lines, right.lines, { maxEditLength });
  if (!changes) return undefined;
  const pairs: Pair[] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of changes) {
    for (let i = 0; i < count && !added && !removed; i++)
      pairs.push([left.indexes[from + i] ?? 0, right.indexes[to + i] ?? 0]);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return pairs;
}

function alsoIn(lines: readonly string[], others: readonly string[]) {
  const known = new Set(others);
  const indexes = [...lines.keys()].filter((index) => known.has(lines[index] ?? ''));
  return { indexes, lines: indexes.map((index) => lines[index] ?? '') };
}

/** As in a patience diff, lines that occur once on each side cut the texts into parts, which are compared one by one. */
function aroundUniqueLines(before: readonly string[], after: readonly string[]): Pair[] {
  const inAfter = uniqueLines(after);
  const candidates = [...uniqueLines(before)].flatMap(([line, from]): Pair[] => {
    const to = inAfter.get(line);
    return to === undefined ? [] : [[from, to]];
  });
  const pairs: Pair[] = [];
  let [from, to] = [0, 0];
  for (const anchor of [...longestRising(candidates), [before.length, after.length] as const]) {
    const [left, right] = [before.slice(from, anchor[0]), after.slice(to, anchor[1])];
    const between = left.length > 0 && right.length > 0 ? (longest(left, right) ?? commonEnds(left, right)) : [];
    for (const pair of between) pairs.push([from + pair[0], to + pair[1]]);
    pairs.push(anchor);
    [from, to] = [anchor[0] + 1, anchor[1] + 1];
  }
  return pairs.slice(0, -1);
}

function uniqueLines(lines: readonly string[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : index);
  return new Map([...indexes].filter(([, index]) => index >= 0));
}

interface Chain {
  pair: Pair;
  previous?: Chain;
}

/** The most pairs whose new indexes rise, as their old ones do. */
function longestRising(pairs: readonly Pair[]): Pair[] {
  /** For each length, the chain that ends lowest. */
  const chains: Chain[] = [];
  for (const pair of pairs) {
    let [low, high] = [0, chains.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((chains[middle]?.pair[1] ?? 0) < pair[1]) low = middle + 1;
      else high = middle;
    }
    chains[low] = { pair, previous: chains[low - 1] };
  }
  const rising: Pair[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.previous) rising.push(chain.pair);
  return rising.reverse();
}

function commonEnds(before: readonly string[], after: readonly string[]): Pair[] {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...Array.from({ length: head }, (_, i): Pair => [i, i]),
    ...Array.from({ length: tail }, (_, i): Pair => [before.length - tail + i, after.length - tail + i]),
  ];
}
