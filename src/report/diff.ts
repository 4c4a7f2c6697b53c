import { groupBy } from '../model/collections.js';
import type { CanaryEvent, ChangeEvent, NotCompared, ResultEvent, StartEvent } from '../model/events.js';
import { stepLine } from './canary.js';
import { createPaint, type Line, rowsOf, type Tone } from './line.js';
import { causeOf, planTally, subjectOf, uncomparedParts, verbOf } from './plan-wording.js';
import { isPreview } from './preview.js';
import type { Reporter } from './reporter.js';
import { RunProgress } from './run-progress.js';
import { wantsColor } from './settings.js';
import { createSink } from './sink.js';
import { phaseName } from './wording.js';

export { wouldChange } from './plan-wording.js';

const STYLES: Record<ChangeEvent['action'], { sign: string; tone: Tone }> = {
  created: { sign: '+', tone: 'good' },
  configured: { sign: '~', tone: 'warning' },
  'serverside-applied': { sign: '~', tone: 'warning' },
  replaced: { sign: '!', tone: 'warning' },
  pruned: { sign: '-', tone: 'bad' },
  'prune-skipped': { sign: '=', tone: 'quiet' },
  unchanged: { sign: '=', tone: 'quiet' },
  'not-compared': { sign: '?', tone: 'warning' },
};

type Planned = ChangeEvent | CanaryEvent;

const DIFF_TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'quiet' };

/** Prints the plan by phase, but only once it is complete. */
export function diffReporter(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): Reporter {
  const sink = createSink(stream);
  const paint = createPaint(wantsColor(stream, env));
  const changes: Planned[] = [];
  const progress = new RunProgress();
  return {
    report(event) {
      progress.update(event);
      if (event.type === 'change' || event.type === 'canary') changes.push(event);
      if (event.type !== 'result') return;
      const { start } = progress;
      // Without --yes, delete fails once it has shown its plan.
      const lacksConsent = start.command === 'delete' && event.status === 'failure' && changes.length > 0;
      if (!lacksConsent && !(isPreview(start) && event.status === 'success')) return;
      const rows = planLines(changes, progress, event).flatMap((line) =>
        rowsOf(line).map((row) => paint(line.tone, row)),
      );
      sink.write(`${rows.join('\n')}\n`);
    },
    close: () => sink.flushed(),
  };
}

function planLines(
  planned: readonly Planned[],
  progress: RunProgress,
  { rollbackTo, notCompared }: ResultEvent,
): Line[] {
  const { start } = progress;
  const changes = planned.flatMap((it) => (it.type === 'change' ? it : []));
  const shown = planned.filter((it) => it.type === 'canary' || !['unchanged', 'not-compared'].includes(it.action));
  const phases = [...groupBy(shown, (it) => (it.type === 'canary' ? it.type : it.phase))].flatMap(
    ([phase, inPhase]): Line[] => [
      { text: `${phaseName(phase, start)}:`, tone: 'heading' },
      ...inPhase.flatMap((it) =>
        it.type === 'canary' ? { ...stepLine(it, progress), margin: '  ' } : changeLines(it, start),
      ),
      { text: '' },
    ],
  );
  const target = rollbackTo === undefined ? [] : [{ text: `Rollback to release ${rollbackTo}` }, { text: '' }];
  const tally: Line = { text: planTally(changes, start, notCompared), tone: 'heading' };
  return [...target, ...phases, ...(notCompared ? uncomparedLines(changes, start, notCompared) : []), tally];
}

function uncomparedLines(changes: readonly ChangeEvent[], start: StartEvent, notCompared: NotCompared): Line[] {
  const { sign, tone } = STYLES['not-compared'];
  const lines = uncomparedParts(changes, start, notCompared).map(({ subject, cause }) => ({
    text: `${subject}: ${cause}`,
    margin: `${sign} `,
    tone,
  }));
  return [{ text: 'not compared:', tone: 'heading' }, ...lines, { text: '' }];
}

function changeLines(change: ChangeEvent, start: StartEvent): Line[] {
  const { action, diff } = change;
  const { sign, tone } = STYLES[action];
  const why = causeOf(change);
  const heading = `${verbOf(change, start)} ${subjectOf(change, start)}${why && `: ${why}`}`;
  // The margin keeps manifest text away from the start of a line, where a CI system could read it as a command.
  const hunks = diff ? diff.split('\n').map((text) => ({ text, margin: '  | ', tone: DIFF_TONES[text[0] ?? ''] })) : [];
  return [{ text: heading, margin: `${sign} `, tone }, ...hunks];
}
