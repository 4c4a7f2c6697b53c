import { formatDuration } from '../../model/duration.js';
import { formatProblem } from '../../model/errors.js';
import type { DavitEvent, NoticeEvent, Phase, ResultEvent } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import { stepLine } from '../canary.js';
import type { Line } from '../line.js';
import { RunProgress } from '../run-progress.js';
import { OUTCOMES, phaseTally, phaseTitle } from '../wording.js';
import { createLogTails } from './log-tails.js';
import { PhaseTasks } from './phase-tasks.js';
import { type Canvas, type Cell, elapsed, row, waitRows } from './rows.js';
import type { Task } from './task-list.js';

export const TITLE_WIDTH = 11;

export type RunView = ReturnType<typeof createRunView>;

export function finishedPhase(title: string, succeeded: boolean, since: number, counts: string): Cell[] {
  return [
    succeeded ? ['✔', 'good'] : ['✖', 'bad'],
    [` ${title.padEnd(TITLE_WIDTH)} `],
    [formatDuration(Date.now() - since).padStart(5), 'quiet'],
    [counts && `  ${counts}`],
  ];
}

export function noticeLine(notice: NoticeEvent): Line {
  return { text: formatProblem(notice), ...(notice.level === 'warning' && { label: '! ', tone: 'warning' }) };
}

/** What a terminal shows of one run. `print` gets the lines for the scrollback, and `onPhaseEnd` each finished row. */
export function createRunView(print: (lines: Line[]) => void, onPhaseEnd: (cells: Cell[]) => void) {
  const progress = new RunProgress();
  const phases = new PhaseTasks();
  const tails = createLogTails(progress, print);
  let running = false;

  const title = (phase: Phase) => phaseTitle(phase, progress.start);
  const details = (canvas: Canvas) => (running ? waitRows(progress, tails.texts(), canvas) : []);

  /** A credential plugin may be asking for a password, which a redraw would erase. */
  function mayPrompt(): boolean {
    const { phase, repeated, waits } = progress.current;
    return running && phase === 'validate' && !repeated && waits.size === 0;
  }

  function status(): Cell[] {
    if (!running || mayPrompt()) return [];
    const { since, waits } = progress.current;
    const counts = [phaseTally(progress), waits.size > 0 && `${waits.size} waiting`].filter(Boolean);
    return [[` ${elapsed(since).padStart(5)}  `, 'quiet'], [counts.join(', ')]];
  }

  function startPhase(phase: Phase) {
    running = true;
    if (phases.current === phase) return;
    const planned = progress.plan.map((entry) => entry.phase);
    phases.expect(planned.includes(phase) ? planned.slice(planned.indexOf(phase)) : [phase], title);
  }

  function endPhase(succeeded: boolean) {
    running = false;
    tails.releaseAll();
    const { phase, since } = progress.current;
    onPhaseEnd(finishedPhase(title(phase), succeeded, since, phaseTally(progress)));
    if (succeeded) phases.advance();
    else phases.drop();
  }

  return {
    progress,
    phases,
    mayPrompt,
    status,
    details,
    /** The running phase, what it waits for, and the upcoming phases. */
    rows(tasks: Task[], canvas: Canvas, icon: string): string[] {
      const current = tasks.find((task) => task.isStarted())?.title;
      if (current === undefined) return [];
      const upcoming = tasks
        .filter((task) => !task.isStarted() && !task.hasFinalized())
        .map((task) => row(canvas, [`○ ${task.title}`, 'quiet']));
      // In a short window, the current phase matters more than the upcoming ones.
      const reserved = canvas.height > 10 ? upcoming.length : 0;
      return [
        row(canvas, [`${icon} ${current.padEnd(TITLE_WIDTH)}`, 'heading'], ...status()),
        ...details({ ...canvas, height: canvas.height - 1 - reserved }),
        ...upcoming,
      ].slice(0, canvas.height);
    },
    /** The caller prints the opening line, the notices and the summary. */
    report(event: DavitEvent) {
      progress.update(event);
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
      if (event.type === 'result' && running) endPhase(event.status === 'success');
    },
    abridge: (result: ResultEvent): ResultEvent => ({ ...result, resources: result.resources.map(tails.abridge) }),
    end() {
      running = false;
      phases.end();
      tails.releaseAll();
    },
  };
}
