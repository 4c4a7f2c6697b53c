import { commonLines } from './common-lines.js';

const CONTEXT = 3;

/** The old lines from `from` until `fromEnd` become the new ones from `to` until `toEnd`. */
interface Edit {
  from: number;
  fromEnd: number;
  to: number;
  toEnd: number;
}

/** The hunks of a unified diff. Each text is empty, or ends with a line break. */
export function hunksBetween(oldText: string, newText: string): string {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const hunks: { span: Edit; edits: Edit[] }[] = [];
  for (const edit of editsBetween(before, after)) {
    const last = hunks.at(-1);
    if (last && edit.from - last.span.fromEnd <= 2 * CONTEXT) {
      last.span = { ...last.span, fromEnd: edit.fromEnd, toEnd: edit.toEnd };
      last.edits.push(edit);
    } else {
      hunks.push({ span: edit, edits: [edit] });
    }
  }

  const rows = (sign: string, lines: string[], start: number, end: number) =>
    lines.slice(start, end).map((line) => sign + line);
  return hunks
    .flatMap(({ span: { from, fromEnd, to, toEnd }, edits }) => {
      const [lead, trail] = [Math.min(CONTEXT, from), Math.min(CONTEXT, before.length - fromEnd)];
      return [
        `@@ -${range(from - lead, fromEnd + trail)} +${range(to - lead, toEnd + trail)} @@`,
        ...rows(' ', before, from - lead, from),
        ...edits.flatMap((edit, index) => [
          ...rows('-', before, edit.from, edit.fromEnd),
          ...rows('+', after, edit.to, edit.toEnd),
          ...rows(' ', before, edit.fromEnd, edits[index + 1]?.from ?? fromEnd + trail),
        ]),
      ];
    })
    .join('\n');
}

function linesOf(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

function editsBetween(before: string[], after: string[]): Edit[] {
  const edits: Edit[] = [];
  let [from, to] = [0, 0];
  for (const [fromEnd, toEnd] of [...commonLines(before, after), [before.length, after.length] as const]) {
    if (fromEnd > from || toEnd > to) edits.push({ from, fromEnd, to, toEnd });
    [from, to] = [fromEnd + 1, toEnd + 1];
  }
  return edits;
}

/** An empty range names the line before it. */
function range(start: number, end: number): string {
  return `${end > start ? start + 1 : start},${end - start}`;
}
