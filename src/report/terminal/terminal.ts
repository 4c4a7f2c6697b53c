import { formatDuration } from '../../model/duration.js';
import { formatProblem } from '../../model/errors.js';
import type { DavitEvent, Phase } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import { Board } from '../board.js';
import type { Line, Paint } from '../line.js';
import { plainLines } from '../plain-text.js';
import type { Reporter } from '../reporter.js';
import type { Sink } from '../sink.js';
import { summarize } from '../summary.js';
import { OUTCOMES, opening, phaseTally, phaseTitle } from '../wording.js';
import { createLogTails } from './log-tails.js';
import { elapsed, waitRows, wrap } from './rows.js';
import { Screen } from './screen.js';
import { startTaskList, type TaskList, TITLE_WIDTH, type View } from './task-list.js';

/** A live task list. What has finished moves up into the scrollback, so the list holds only what is still to come. */
export function terminalReporter(stream: NodeJS.WriteStream, sink: Sink, paint: Paint): Reporter {
  const board = new Board();
  const screen = new Screen(stream, sink);
  const tails = createLogTails(board, print);
  let list: TaskList | undefined;
  let running = false;

  const view: View = {
    screen,
    paint,
    // A credential plugin may be asking for a password, which a redraw would erase.
    animated: () => board.current.phase !== 'validate' || board.current.waits.size > 0,
    status() {
      if (!running || !view.animated()) return [];
      const { since, waits } = board.current;
      const counts = [phaseTally(board.current), waits.size > 0 && `${waits.size} waiting`].filter(Boolean);
      return [[` ${elapsed(since).padStart(5)}  `, 'quiet'], [counts.join(', ')]];
    },
    details: (canvas) => (running ? waitRows(board, tails.texts(), canvas) : []),
  };

  function print(lines: Line[]) {
    for (const { text, tone, margin = '' } of lines) {
      // Indented prose keeps its indent in a narrow window. A log is left as it was written.
      const width = /^ +$/.test(margin) ? screen.size.width - margin.length : Number.POSITIVE_INFINITY;
      for (const row of plainLines(text).flatMap((line) => wrap(line, width))) screen.print(paint(tone, margin + row));
    }
  }

  function startPhase(phase: Phase) {
    running = true;
    if (list?.current === phase) return;
    list?.stop();
    const planned = board.plan.map((entry) => entry.phase);
    list = startTaskList(planned.includes(phase) ? planned.slice(planned.indexOf(phase)) : [phase], view);
  }

  function endPhase(succeeded: boolean) {
    running = false;
    tails.releaseAll();
    const { phase, since } = board.current;
    if (board.start.command !== 'diff') {
      const title = `${succeeded ? paint('good', '✔') : paint('bad', '✖')} ${phaseTitle(phase).padEnd(TITLE_WIDTH)}`;
      const took = paint('quiet', formatDuration(Date.now() - since).padStart(5));
      screen.print(`${title} ${took}  ${phaseTally(board.current)}`.trimEnd());
    }
    list?.advance();
    if (!succeeded || !list?.current) stop();
  }

  function stop() {
    list?.stop();
    tails.releaseAll();
    screen.clear();
  }

  function report(event: DavitEvent) {
    board.update(event);
    if (event.type === 'start' && event.command !== 'diff') print([{ text: opening(event), tone: 'heading' }]);
    if (event.type === 'phase' && event.state === 'started') startPhase(event.phase);
    if (event.type === 'phase' && event.state !== 'started') endPhase(event.state === 'succeeded');
    if (event.type === 'log') tails.add(event);
    if (event.type === 'verdict') {
      tails.release(refKey(event.resource));
      // An earlier deploy's task is in no summary.
      if (event.phase === 'validate') {
        print([{ text: `${board.name(event.resource)} ${OUTCOMES[event.verdict]}: ${event.message}` }]);
      }
    }
    if (event.type === 'notice' && event.level !== 'debug') {
      const warning = event.level === 'warning';
      print([{ text: `${warning ? '! ' : ''}${formatProblem(event)}`, tone: warning ? 'warning' : 'plain' }]);
    }
    if (event.type === 'result') {
      if (running) endPhase(event.status === 'success');
      const summary = summarize({ ...event, resources: event.resources.map(tails.abridge) }, board);
      if (summary) print([{ text: '' }, summary.title, ...summary.body]);
      stop();
    }
    if (!list?.current) screen.clear();
  }

  process.once('exit', stop);
  return {
    report,
    close() {
      process.off('exit', stop);
      stop();
      return sink.flushed();
    },
  };
}
