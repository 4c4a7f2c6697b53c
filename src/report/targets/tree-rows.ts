// The rows of the tree of waves, targets and phases. The running targets share the window's height.
import type { TargetRef } from '../../model/targets.js';
import { oneLine } from '../plain-text.js';
import { type Canvas, type Cell, row } from '../terminal/rows.js';
import { type RunView, TITLE_WIDTH } from '../terminal/run-view.js';
import { type Task, titled } from '../terminal/task-list.js';
import { describePlace } from '../wording.js';

/** A target lists its phases only if the running one still gets this many rows. */
const LEAST_PHASE_ROWS = 6;
const MOST_UPCOMING_WAVES = 3;

export interface TargetView {
  target: TargetRef;
  /** Its name, padded to the width of the others. */
  label: string;
  run: RunView;
  /** A row for each phase that has ended. */
  finished: Cell[][];
}

function inTrouble({ run }: TargetView): boolean {
  return run.progress.waits()[0]?.trouble ?? false;
}

function expanded({ target, label, run, finished }: TargetView, phases: Task[], canvas: Canvas, icon: string) {
  const inner = { ...canvas, width: canvas.width - 2, height: canvas.height - 1 - finished.length };
  const rows = [...finished.map((cells) => row(inner, ...cells)), ...run.rows(phases, inner, icon)];
  const head = row(canvas, [`${icon} ${label}`, 'heading'], [`  ${oneLine(describePlace(target))}`, 'quiet']);
  return [head, ...rows.map((text) => `  ${text}`)];
}

/** One row for the target and its phase. If its waits get no rows of their own, the first of them is on that row. */
function compact({ label, run }: TargetView, phases: Task[], canvas: Canvas, icon: string): string[] {
  const title = phases.find((phase) => phase.isStarted())?.title ?? '';
  const head: Cell[] = [[`${icon} ${label}`, 'heading'], [`  ${title.padEnd(TITLE_WIDTH)}`]];
  const [first, ...others] = run.progress.waits();
  if (!first || canvas.height > Math.min(2, 1 + others.length)) {
    return [row(canvas, ...head, ...run.status()), ...run.details({ ...canvas, height: canvas.height - 1 })];
  }
  const more = others.length > 0 ? ` (+${others.length})` : '';
  const text = oneLine(`${first.trouble ? '! ' : ''}${run.progress.name(first.resource)}${more}: ${first.message}`);
  return [row(canvas, ...head, ...run.status().slice(0, 1), [text, first.trouble ? 'warning' : 'plain'])];
}

function upcomingRows(waves: Task[], canvas: Canvas): string[] {
  const upcoming = waves.filter((wave) => canvas.height > 10 && !wave.isStarted() && !wave.hasFinalized());
  const shown = upcoming.slice(0, upcoming.length > MOST_UPCOMING_WAVES ? MOST_UPCOMING_WAVES - 1 : undefined);
  const rest = upcoming.length > shown.length ? [`and ${upcoming.length - shown.length} more waves`] : [];
  return [...shown.map(({ title = '' }) => oneLine(title)), ...rest].map((text) => row(canvas, [`○ ${text}`, 'quiet']));
}

/** A target's task has its name as its title. */
export function treeRows(waves: Task[], views: Map<string, TargetView>, canvas: Canvas, icon: string): string[] {
  const upcoming = upcomingRows(waves, canvas);
  const height = canvas.height - upcoming.length;
  const running = (waves.find((wave) => wave.isStarted())?.subtasks ?? []).flatMap((task) => {
    const view = views.get(task.title ?? '');
    return view && task.isStarted() ? { task, view, trouble: inTrouble(view) } : [];
  });
  // Rows keep their order unless some must be left out.
  if (running.length > height) running.sort((a, b) => Number(b.trouble) - Number(a.trouble));
  const shown = running.length > height ? running.slice(0, Math.max(1, height - 1)) : running;
  const hidden = running.slice(shown.length);

  const share = { ...canvas, height: hidden.length > 0 ? 1 : Math.floor(height / shown.length) };
  const rows = shown.flatMap(({ task, view }) => {
    const layout = share.height > view.finished.length + LEAST_PHASE_ROWS ? expanded : compact;
    return layout(view, titled(task.subtasks), share, icon);
  });
  if (hidden.length > 0 && height > 1) {
    const troubled = hidden.filter(({ trouble }) => trouble).length;
    const text = `  and ${hidden.length} more running${troubled > 0 ? `, ${troubled} in trouble` : ''}`;
    rows.push(row(canvas, [text, troubled > 0 ? 'warning' : 'quiet']));
  }
  return [...rows, ...upcoming];
}
