import type { Tone } from '../line.js';
import { oneLine } from '../plain-text.js';
import { wrap } from '../terminal/rows.js';
import { render, type Sheet } from './page.js';

export interface Cell {
  text: string;
  tone?: Tone;
}

export interface Column<Item> {
  title: string;
  cell(item: Item): Cell;
  /** For the last column: its text may go on over several lines. */
  wraps?: boolean;
}

const GAP = '  ';
const INDENT = '       ';
const LEAST_WRAPPED_WIDTH = 30;

/**
 * An aligned table without the columns that are empty. Nothing is cut: the columns that do not fit the page go under
 * their row, apart from the first `fixed`.
 */
export function table<Item>(items: readonly Item[], all: Column<Item>[], fixed: number, page: Sheet): string[] {
  const columns = all
    .map(({ title, cell, wraps }, index) => {
      const cells = items.map(cell).map(({ text, tone }) => ({ text: oneLine(text), tone }));
      const width = Math.max(title.length, ...cells.map(({ text }) => text.length));
      return { title, cells, width, wraps, isFixed: index < fixed };
    })
    .filter(({ cells }) => cells.some(({ text }) => text));
  const startOf = (index: number) => columns.slice(0, index).reduce((sum, { width }) => sum + width + GAP.length, 0);
  const inline = columns.filter(
    ({ width, wraps, isFixed }, i) =>
      isFixed || startOf(i) + (wraps ? Math.min(width, LEAST_WRAPPED_WIDTH) : width) <= page.width,
  );
  const last = inline.length - 1;

  function row(cells: Cell[]): string {
    const shown = cells.slice(0, cells.findLastIndex(({ text }) => text) + 1);
    const padded = shown.map(({ text, tone }, i) =>
      page.paint(tone, i < shown.length - 1 ? text.padEnd(inline[i]?.width ?? 0) : text),
    );
    return padded.join(GAP);
  }

  return [
    row(inline.map(({ title }) => ({ text: title, tone: 'quiet' }))),
    ...items.flatMap((_, i) => {
      const below = columns.slice(inline.length).flatMap(({ cells }) => cells[i] ?? []);
      const lines = below.filter(({ text }) => text).map((cell) => ({ ...cell, margin: INDENT }));
      const cells: Cell[] = inline.map(({ cells }) => cells[i] ?? { text: '' });
      const { text, tone } = cells.pop() ?? { text: '' };
      const [first = '', ...more] = inline[last]?.wraps ? wrap(text, page.width - startOf(last)) : [text];
      const rest = more.map((part) => ({ text: part, tone, margin: ' '.repeat(startOf(last)) }));
      return [row([...cells, { text: first, tone }]), ...render([...rest, ...lines], page)];
    }),
  ];
}
