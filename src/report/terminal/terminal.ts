import type { DavitEvent } from '../../model/events.js';
import type { Line, Paint } from '../line.js';
import { isPreview } from '../preview.js';
import type { Reporter } from '../reporter.js';
import type { Sink } from '../sink.js';
import { summarize } from '../summary.js';
import { openingLine } from '../wording.js';
import { type Cell, row, wrappedRows } from './rows.js';
import { createRunView, noticeLine } from './run-view.js';
import { Screen } from './screen.js';
import { startTaskList, titled } from './task-list.js';

/** Prints to the scrollback, at the screen's next draw. */
export function scrollback(screen: Screen, paint: Paint) {
  return {
    print(lines: Line[]) {
      for (const line of lines)
        for (const text of wrappedRows(line, screen.size.width)) screen.print(paint(line.tone, text));
    },
    printRow: (cells: Cell[]) => screen.print(row({ paint, width: Number.POSITIVE_INFINITY, height: 1 }, ...cells)),
  };
}

/** `stop` restores the terminal, so it also runs if the process exits first. */
export function closing(sink: Sink, stop: () => void): Reporter['close'] {
  process.once('exit', stop);
  return () => {
    process.off('exit', stop);
    stop();
    return sink.flushed();
  };
}

/** A live task list. Finished phases move into the scrollback, so the list shows only current and upcoming ones. */
export function terminalReporter(stream: NodeJS.WriteStream, sink: Sink, paint: Paint): Reporter {
  const screen = new Screen(stream, sink);
  const { print, printRow } = scrollback(screen, paint);
  const run = createRunView(print, (cells) => {
    if (!isPreview(run.progress.start)) printRow(cells);
  });
  const stopList = startTaskList([run.phases.root], {
    screen,
    paint,
    animated: () => !run.mayPrompt(),
    rows: (tasks, canvas, icon) => run.rows(titled(tasks), canvas, icon),
  });

  function stop() {
    stopList();
    run.end();
    screen.clear();
  }

  function report(event: DavitEvent) {
    run.report(event);
    if (event.type === 'start' && !isPreview(event)) print([{ text: openingLine(event), tone: 'heading' }]);
    if (event.type === 'notice' && event.level !== 'debug') print([noticeLine(event)]);
    if (event.type === 'result') {
      const summary = summarize(run.abridge(event), run.progress);
      if (summary) print([{ text: '' }, summary.title, ...summary.body]);
      stop();
    }
    if (!run.phases.current) screen.clear();
  }

  return { report, close: closing(sink, stop) };
}
