import type { ResultEvent, StartEvent } from '../../model/events.js';
import { createPaint, type Line, type Paint, rowsOf } from '../line.js';
import { plainText } from '../plain-text.js';
import type { Reporter } from '../reporter.js';
import { RunProgress } from '../run-progress.js';
import { canRedraw, wantsColor } from '../settings.js';
import { createSink } from '../sink.js';
import { wrappedRows } from '../terminal/rows.js';

export interface Sheet {
  paint: Paint;
  /** Infinite in a pipe, so that each row stays on one line. */
  width: number;
}

/** Where an answer is printed. */
export interface Page extends Sheet {
  start: StartEvent;
  name: RunProgress['name'];
  now: number;
}

/** Prints the rows that `layout` makes of the result, if the command got as far as finding a set. */
export function pageReporter(
  layout: (result: ResultEvent, page: Page) => string[],
  stream: NodeJS.WriteStream,
  env: NodeJS.ProcessEnv,
): Reporter {
  const sink = createSink(stream);
  const paint = createPaint(wantsColor(stream, env));
  const progress = new RunProgress();
  return {
    report(event) {
      progress.update(event);
      if (event.type !== 'result' || event.status === 'interrupted') return;
      if (event.status !== 'success' && !event.set && event.resources.length === 0) return;
      const width = canRedraw(stream, env) ? (stream.columns || 80) - 1 : Number.POSITIVE_INFINITY;
      const page: Page = { start: progress.start, name: (ref) => progress.name(ref), paint, width, now: Date.now() };
      sink.write(
        layout(event, page)
          .map((row) => `${row}\n`)
          .join(''),
      );
    },
    close: sink.flushed,
  };
}

/** Wrapping can move text to the start of a row, so the rows are sanitized again. */
export function render(lines: Line[], { paint, width }: Sheet): string[] {
  return lines.flatMap((line) =>
    (Number.isFinite(width) ? wrappedRows(line, width) : rowsOf(line)).map((row) => paint(line.tone, plainText(row))),
  );
}
