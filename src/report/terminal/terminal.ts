import { formatDuration } from '../../model/duration.js';
import { formatProblem } from '../../model/errors.js';
import type { DavitEvent, Phase } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import { stepLine } from '../canary.js';
import type { Line, Paint } from '../line.js';
import { isPreview } from '../preview.js';
import type { Reporter } from '../reporter.js';
import { RunProgress } from '../run-progress.js';
import type { Sink } from '../sink.js';
import { summarize } from '../summary.js';
import { OUTCOMES, openingLine, phaseTally, phaseTitle } from '../wording.js';
import { createLogTails } from './log-tails.js';
import { elapsed, waitRows, wrappedRows } from './rows.js';
import { Screen } from './screen.js';
import { startTaskList, type TaskList, TITLE_WIDTH, type View } from './task-list.js';

/** A live task list. Finished phases move into the scrollback, so the list shows only current and upcoming ones. */
export function terminalReporter(stream: NodeJS.WriteStream, sink: Sink, paint: Paint): Reporter {
  const progress = new RunProgress();
  const screen = new Screen(stream, sink);
  const tails = createLogTails(progress, print);
  let list: TaskList | undefined;
  let running = false;

  const view: View = {
    screen,
    paint,
    title: (phase) => phaseTitle(phase, progress.start),
    // A credential plugin may be asking for a password, which a redraw would erase.
    animated: () => progress.current.phase !== 'validate' || progress.current.waits.size > 0,
    status() {
      if (!running || !view.animated()) return [];
      const { since, waits } = progress.current;
      const counts = [phaseTally(progress), waits.size > 0 && `${waits.size} waiting`].filter(Boolean);
      return [[` ${elapsed(since).padStart(5)}  `, 'quiet'], [counts.join(', ')]];
    },
    details: (canvas) => (running ? waitRows(progress, tails.texts(), canvas) : []),
  };

  function print(lines: Line[]) {
    for (const line of lines)
      for (const row of wrappedRows(line, screen.size.width)) screen.print(paint(line.tone, row));
  }

  function startPhase(phase: Phase) {
    running = true;
    if (list?.current === phase) return;
    list?.stop();
    const planned = progress.plan.map((entry) => entry.phase);
    list = startTaskList(planned.includes(phase) ? planned.slice(planned.indexOf(phase)) : [phase], view);
  }

  function endPhase(succeeded: boolean) {
    running = false;
    tails.releaseAll();
    const { phase, since } = progress.current;
    if (!isPreview(progress.start)) {
      const title = `${succeeded ? paint('good', '✔') : paint('bad', '✖')} ${view.title(phase).padEnd(TITLE_WIDTH)}`;
      const took = paint('quiet', formatDuration(Date.now() - since).padStart(5));
      screen.print(`${title} ${took}  ${phaseTally(progress)}`.trimEnd());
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
    progress.update(event);
    if (event.type === 'start' && !isPreview(event)) print([{ text: openingLine(event), tone: 'heading' }]);
    if (event.type === 'phase' && event.state === 'started') startPhase(event.phase);
    if (event.type === 'phase' && event.state !== 'started') endPhase(event.state === 'succeeded');
    if (event.type === 'canary' && event.state === 'started') print([stepLine(event, progress)]);
    if (event.type === 'log') tails.add(event);
    if (event.type === 'verdict') {
      tails.release(refKey(event.resource));
      // A task from an earlier deploy does not appear in the summary, so print its verdict here.
      if (event.phase === 'validate') {
        print([{ text: `${progress.name(event.resource)} ${OUTCOMES[event.verdict]}: ${event.message}` }]);
      }
    }
    if (event.type === 'notice' && event.level !== 'debug') {
      const warning = event.level === 'warning';
      print([{ text: formatProblem(event), ...(warning && { label: '! ', tone: 'warning' }) }]);
    }
    if (event.type === 'result') {
      if (running) endPhase(event.status === 'success');
      const summary = summarize({ ...event, resources: event.resources.map(tails.abridge) }, progress);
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
