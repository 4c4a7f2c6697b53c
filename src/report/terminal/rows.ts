// The rows of the task list, each clipped to the window's width.
import { formatDuration } from '../../model/duration.js';
import { refKey } from '../../model/object.js';
import { type Line, type Paint, rowsOf, type Tone } from '../line.js';
import { oneLine } from '../plain-text.js';
import type { RunProgress, Wait } from '../run-progress.js';
import { LOG_MARGIN } from '../task-logs.js';
import { timeLeft } from '../wording.js';

export interface Canvas {
  paint: Paint;
  width: number;
  height: number;
}

/** With fewer columns than this beside a label, the text goes under it. */
const LEAST_TEXT_WIDTH = 24;

export type Cell = [text: string, tone?: Tone];

export function clip(text: string, width: number): string {
  const characters = [...text];
  if (characters.length <= width) return text;
  return width > 0 ? `${characters.slice(0, width - 1).join('')}…` : '';
}

export function row({ paint, width }: Canvas, ...cells: Cell[]): string {
  let room = width;
  let result = '';
  for (const [text, tone] of cells) {
    const shown = clip(text, room);
    room -= [...shown].length;
    result += paint(tone, shown);
  }
  return result;
}

/** Whole seconds, so that the row does not jitter. */
export function elapsed(since: number): string {
  return formatDuration(Math.max(0, Math.floor((Date.now() - since) / 1000)) * 1000);
}

/** Breaks at spaces only, so that a name or an address can still be copied. */
export function wrap(text: string, width: number, most = Number.POSITIVE_INFINITY): string[] {
  const rows: string[] = [];
  let rest = text;
  while (rest.length > width && rows.length < most - 1) {
    const before = rest.lastIndexOf(' ', width);
    const end = before > 0 ? before : rest.indexOf(' ', Math.max(1, width));
    if (end < 0) break;
    rows.push(rest.slice(0, end));
    rest = rest.slice(end + 1);
  }
  return [...rows, rest];
}

/** Indented or labelled text keeps its indent when it wraps. Log lines are not wrapped. */
export function wrappedRows(line: Line, width: number): string[] {
  const { margin = '', label = '' } = line;
  const indent = margin.length + label.length;
  if (indent === 0 || margin.trim()) return rowsOf(line);
  if (label && width - indent < LEAST_TEXT_WIDTH) {
    const heading = label.trim() ? rowsOf({ margin, text: label.trimEnd() }) : [];
    return [...heading, ...wrappedRows({ text: line.text, margin: `${margin}  ` }, width)];
  }
  return rowsOf(line).flatMap((text) =>
    wrap(text.slice(indent), width - indent).map(
      (part, i) => (i > 0 ? ' '.repeat(indent) : text.slice(0, indent)) + part,
    ),
  );
}

/** How long the wait has lasted or, if its length is fixed, how much of it is left. */
function clock({ since, until }: Wait): string {
  return until === undefined ? elapsed(since) : `${timeLeft(until)} left`;
}

/**
 * Shows what the current phase is waiting for, in at most `height` rows. `tails` has the last log lines of each task.
 */
export function waitRows(progress: RunProgress, tails: Map<string, string[]>, canvas: Canvas): string[] {
  const waits = progress.waits();
  const shown = waits.length > canvas.height ? waits.slice(0, Math.max(0, canvas.height - 1)) : waits;
  const hidden = waits.slice(shown.length);
  const names = shown.map(({ resource }) => oneLine(progress.name(resource)));
  const nameWidth = Math.min(Math.max(0, ...names.map((name) => name.length)), Math.floor(canvas.width / 2) - 4);
  // A countdown has room for `59m59s left` from the start, so that its row does not jitter.
  const clockWidth = shown.some(({ until }) => until !== undefined) ? 11 : 5;

  // The end of a long message often matters most, so it wraps onto extra rows if there is room.
  const isLong = (wait: Wait) => wait.message.length > canvas.width - nameWidth - clockWidth - 7;
  const tailOf = (wait: Wait) => tails.get(refKey(wait.resource)) ?? [];
  const wanting = shown.filter((wait) => isLong(wait) || tailOf(wait).length > 0).length;
  const share = hidden.length > 0 ? 0 : Math.floor((canvas.height - shown.length) / Math.max(1, wanting));

  const rows = shown.flatMap((wait, i) => {
    const tone = wait.trouble ? 'warning' : 'plain';
    const message = oneLine(wait.message);
    const head: Cell[] = [
      [`  ${wait.trouble ? '!' : '·'} ${clip(names[i] ?? '', nameWidth).padEnd(nameWidth)}`, tone],
      [` ${clock(wait).padStart(clockWidth)}  `, 'quiet'],
    ];
    const overflows = share > 0 && isLong(wait);
    const cause = overflows ? wrap(message, canvas.width - 4, Math.min(share, 4)) : [];
    const tail = tailOf(wait);
    return [
      row(canvas, ...head, [overflows ? '' : message, tone]),
      ...cause.map((text) => row(canvas, [`    ${text}`, tone])),
      ...tail
        .slice(Math.max(0, tail.length - share + cause.length))
        .map((text) => row(canvas, [`  ${LOG_MARGIN}${oneLine(text)}`, 'quiet'])),
    ];
  });
  if (hidden.length > 0 && canvas.height > 0) {
    const troubled = hidden.filter((wait) => wait.trouble).length;
    const text = `    and ${hidden.length} more${troubled > 0 ? `, ${troubled} in trouble` : ''}`;
    rows.push(row(canvas, [text, troubled > 0 ? 'warning' : 'quiet']));
  }
  return rows;
}
