import type { ListrTask } from 'listr2';
import type { DavitEvent } from '../../model/events.js';
import type { TargetRef, TargetsEvent, TargetsResult } from '../../model/targets.js';
import { count, listSome } from '../../model/text.js';
import type { LoggerOptions } from '../logger.js';
import { oneLine } from '../plain-text.js';
import { isPreview } from '../preview.js';
import type { Reporter } from '../reporter.js';
import { createRunView, finishedPhase } from '../terminal/run-view.js';
import { Screen } from '../terminal/screen.js';
import { startTaskList } from '../terminal/task-list.js';
import { closing, scrollback } from '../terminal/terminal.js';
import { TargetsProgress } from './progress.js';
import { isFinal, perTarget, type Waves } from './route.js';
import { TargetsScrollback, tagged } from './scrollback.js';
import { summaryRows } from './summary.js';
import { type TargetView, treeRows } from './tree-rows.js';

/** After this long, the targets that hold up the others are named. */
const SLOW_VALIDATION_MS = 10_000;

/** One live tree of waves, targets and phases. A target that has ended moves into the scrollback. */
export function targetsTerminal(
  stream: NodeJS.WriteStream,
  { sink, paint }: LoggerOptions,
  waves: Waves,
): Reporter<TargetsEvent> {
  const progress = new TargetsProgress(waves);
  const screen = new Screen(stream, sink);
  const { print, printRow } = scrollback(screen, paint);
  const lines = new TargetsScrollback(progress);
  const views = new Map(progress.targets.map((target) => [target.name, viewOf(target)]));
  const runs = perTarget(progress.targets, ({ name }) => ({
    report: (event) => reportRun(event, name),
    close: sink.flushed,
  }));
  const prompting = new Set<string>();
  const since = Date.now();
  const slowTimer = setTimeout(nameSlowTargets, SLOW_VALIDATION_MS).unref();

  // Without a frame nothing is ever erased, so a credential plugin's prompt stays, as does a plan on stdout.
  const hasFrame = () => prompting.size === 0 && progress.start !== undefined && !isPreview(progress.start);
  const stopList = startTaskList(waves.map(waveTask), {
    screen,
    paint,
    animated: hasFrame,
    rows: (tasks, canvas, icon) => (hasFrame() ? treeRows(tasks, views, canvas, icon) : []),
  });

  function viewOf(target: TargetRef): TargetView {
    const finished: TargetView['finished'] = [];
    const run = createRunView(
      (own) => print(own.map((line) => tagged(line, progress.tag(target.name)))),
      (cells) => finished.push(cells),
    );
    return { target, label: oneLine(target.name).padEnd(progress.nameWidth), run, finished };
  }

  function waveTask(targets: readonly TargetRef[], index: number): ListrTask {
    const tasks = targets.map(({ name }) => ({ ...views.get(name)?.run.phases.root, title: name }) as ListrTask);
    return { title: progress.waveTitle(index + 1), task: (_, task) => task.newListr(tasks, { concurrent: true }) };
  }

  function nameSlowTargets() {
    if (prompting.size > 0) print([{ text: `Still validating ${listSome([...prompting])}`, tone: 'quiet' }]);
  }

  function beginWave() {
    if (progress.wave === 1) printRow(finishedPhase('Validate', true, since, count(views.size, 'target')));
    if (waves.length > 1) print([{ text: progress.waveTitle(), tone: 'heading' }]);
  }

  function reportRun(event: DavitEvent, name: string) {
    const view = views.get(name);
    if (!view) return;
    const { target, run } = view;
    run.report(event);
    if (run.mayPrompt()) prompting.add(target.name);
    else prompting.delete(target.name);
    if (event.type === 'notice' && event.level !== 'debug') print(lines.notice(event, target));
    if (event.type === 'result') print(lines.result(run.abridge(event), target, run.progress));
  }

  function finish(result: TargetsResult) {
    stop();
    print(lines.otherNotices());
    const summary = lines.summary(result);
    for (const row of summary ? summaryRows(summary, { paint, width: screen.size.width }) : []) screen.print(row);
    screen.clear();
  }

  function stop() {
    clearTimeout(slowTimer);
    stopList();
    for (const { run } of views.values()) run.end();
    screen.clear();
  }

  function report(event: TargetsEvent) {
    const begins = progress.update(event);
    if (isFinal(event)) return finish(event);
    const view = views.get(event.target);
    if (!view) return;
    if (begins === 'run' && event.type === 'start' && !isPreview(event)) {
      print([{ text: progress.openingLine(event), tone: 'heading' }]);
    }
    if (begins === 'wave') beginWave();
    runs.report(event);
    if (event.type === 'target' && event.state === 'started') view.finished.length = 0;
    if (event.type === 'target' && event.state === 'ended') {
      view.run.end();
      prompting.delete(event.target);
    }
    if (!hasFrame()) screen.clear();
  }

  return { report, close: closing(sink, stop) };
}
