// Cuts a document to a size, least important parts first.
import { groupBy } from '../../model/collections.js';
import { count } from '../../model/text.js';
import { fenced } from './text.js';

/** What a cut part is counted as, in the order in which the parts get room. Diffs get what is left. */
const TIERS = [
  ['tally'],
  ['error', 'deletion', 'task'],
  ['target', 'warning', 'uncompared item'],
  ['change', 'note'],
] as const;

export interface Part {
  kind: (typeof TIERS)[number][number];
  /** A block of Markdown, or one item of a list or row of a table. */
  text: string;
  /** The headings that are shown if it is, outermost first. Parts of one tier take turns by the innermost. */
  under?: readonly Heading[];
  /** If there is room, a collapsed block with this summary and these rows takes the place of `text`. */
  diff?: { summary: string; rows: readonly string[] };
}

export interface Heading {
  text: string;
}

const NOTE_BYTES = 400;
const LEAST_DIFF_ROWS = 5;

/** Counts bytes, which is never less than any count of characters. */
function sizeOf(text: string): number {
  return text ? Buffer.byteLength(text) + 2 : 0;
}

export function cutToFit(headline: string, parts: readonly Part[], limitBytes: number): string {
  let room = limitBytes - NOTE_BYTES - sizeOf(headline);
  const shown = new Map<Part | Heading, string>();
  const cut: string[] = [];
  for (const part of inOrderOfNeed(parts)) {
    const needed = [...(part.under ?? []), part].filter((it) => !shown.has(it));
    const size = needed.reduce((sum, { text }) => sum + sizeOf(text), 0);
    // After the first cut, nothing less important may slip in.
    if (size > 0 && (size > room || cut.length > 0)) {
      cut.push(part.kind);
      continue;
    }
    room -= size;
    for (const it of needed) shown.set(it, it.text);
  }

  const diffs = parts.flatMap((part) => (part.diff && shown.has(part) ? { part, ...part.diff } : []));
  const sized = diffs.map((diff) => ({ ...diff, size: sizeOf(diff.rows.join('\n')) })).sort((a, b) => a.size - b.size);
  if (cut.length > 0) room = 0;
  let shortened = 0;
  // Each gets an equal share of the room, and leaves what it does not need to the larger ones.
  for (const [index, { part, summary, rows }] of sized.entries()) {
    const block = diffBlock(summary, rows, sizeOf(part.text) + room / (sized.length - index));
    if (!block) {
      cut.push('diff');
      continue;
    }
    room -= sizeOf(block.text) - sizeOf(part.text);
    shown.set(part, block.text);
    if (!block.isWhole) shortened++;
  }

  const ordered = new Set(parts.flatMap((part) => [...(part.under ?? []), part]));
  return join([headline, noteOn(cut, shortened), ...[...ordered].map((it) => shown.get(it) ?? '')]);
}

function inOrderOfNeed(parts: readonly Part[]): Part[] {
  return TIERS.flatMap((kinds: readonly string[]) => {
    const lists = groupBy(
      parts.filter(({ kind }) => kinds.includes(kind)),
      ({ under }) => under?.at(-1),
    );
    const turns = [...lists.values()].flatMap((list) => list.map((part, turn) => ({ part, turn })));
    return turns.sort((a, b) => a.turn - b.turn).map(({ part }) => part);
  });
}

/** As many rows as fit. Undefined if too few do. */
function diffBlock(summary: string, rows: readonly string[], room: number) {
  const render = (length: number) => {
    const rest = length < rows.length ? `Cut: ${count(rows.length - length, 'more line')}.\n\n` : '';
    return `<details><summary>${summary}</summary>\n\n${fenced('diff', rows.slice(0, length))}\n\n${rest}</details>`;
  };
  // Rendering only adds to the rows, so this bounds the work for a huge diff.
  let raw = 0;
  const tooMany = rows.findIndex((row) => {
    raw += row.length + 1;
    return raw > room;
  });
  const least = Math.min(LEAST_DIFF_ROWS, rows.length);
  for (let length = tooMany < 0 ? rows.length : tooMany; length >= least; length = Math.floor(length * 0.9)) {
    const text = render(length);
    if (sizeOf(text) <= room) return { text, isWhole: length === rows.length };
  }
  return undefined;
}

function noteOn(cut: readonly string[], shortened: number): string {
  const lost = [...groupBy(cut, String)].map(([kind, { length }]) =>
    count(length, kind, kind === 'tally' ? 'tallies' : undefined),
  );
  const all = [...lost, ...(shortened > 0 ? [`parts of ${count(shortened, 'diff')}`] : [])];
  return all.length > 0 ? `**Cut to fit:** ${all.join(', ')}. Without \`--output markdown\`, davit prints it all.` : '';
}

function join(all: readonly string[]): string {
  const blocks = all.filter(Boolean);
  const continues = (block: string, index: number) => /^[-|] /.test(block) && blocks[index - 1]?.[0] === block[0];
  return `${blocks.map((block, index) => (index === 0 || continues(block, index) ? block : `\n${block}`)).join('\n')}\n`;
}
