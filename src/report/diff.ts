import { groupBy } from '../model/collections.js';
import type { CanaryEvent, ChangeEvent, ResultEvent, StartEvent } from '../model/events.js';
import { describeRef } from '../model/object.js';
import { stepLine } from './canary.js';
import { createPaint, type Line, rowsOf, type Tone } from './line.js';
import { isPreview } from './preview.js';
import type { Reporter } from './reporter.js';
import { RunProgress } from './run-progress.js';
import { wantsColor } from './settings.js';
import { createSink } from './sink.js';
import { phaseName } from './wording.js';

const STYLES: Record<ChangeEvent['action'], { sign: string; verb: string; tone: Tone }> = {
  created: { sign: '+', verb: 'create', tone: 'good' },
  configured: { sign: '~', verb: 'change', tone: 'warning' },
  'serverside-applied': { sign: '~', verb: 'apply', tone: 'warning' },
  replaced: { sign: '!', verb: 'replace', tone: 'warning' },
  pruned: { sign: '-', verb: 'prune', tone: 'bad' },
  'prune-skipped': { sign: '=', verb: 'skip', tone: 'quiet' },
  unchanged: { sign: '=', verb: 'leave unchanged', tone: 'quiet' },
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

function planLines(planned: readonly Planned[], progress: RunProgress, { rollbackTo }: ResultEvent): Line[] {
  const { start } = progress;
  const changes = planned.flatMap((it) => (it.type === 'change' && !it.temporary ? it : []));
  const shown = planned.filter((it) => it.type === 'canary' || it.action !== 'unchanged');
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
  return [...target, ...phases, { text: tally(changes, start), tone: 'heading' }];
}

function verbOf({ action, runs }: ChangeEvent, { command }: StartEvent): string {
  if (runs) return 'run';
  return command === 'delete' && action === 'pruned' ? 'delete' : STYLES[action].verb;
}

function changeLines(change: ChangeEvent, start: StartEvent): Line[] {
  const { resource, action, diff, reason, message, temporary } = change;
  const { sign, tone } = STYLES[action];
  const elsewhere = resource.namespace && resource.namespace !== start.namespace ? ` in ${resource.namespace}` : '';
  const why = [reason && `(${reason})`, message, temporary && 'for the canary only'].filter(Boolean).join(' ');
  const heading = `${verbOf(change, start)} ${describeRef(resource)}${elsewhere}${why && `: ${why}`}`;
  // The margin keeps manifest text away from the start of a line, where a CI system could read it as a command.
  const hunks = diff ? diff.split('\n').map((text) => ({ text, margin: '  | ', tone: DIFF_TONES[text[0] ?? ''] })) : [];
  return [{ text: heading, margin: `${sign} `, tone }, ...hunks];
}

function tally(changes: readonly ChangeEvent[], start: StartEvent): string {
  const counts = groupBy(changes, (change) => verbOf(change, start));
  const verbs = ['run', 'delete', ...Object.values(STYLES).map(({ verb }) => verb)].filter((verb) => counts.has(verb));
  const parts = verbs.map((verb) => `${counts.get(verb)?.length} to ${verb}`).join(', ');
  const none = start.command === 'delete' ? 'Nothing to delete' : 'No changes';
  return `${changes.some(wouldChange) ? 'Plan' : none}${parts && `: ${parts}`}.`;
}

export function wouldChange({ action }: { action: string }): boolean {
  return action !== 'unchanged' && action !== 'prune-skipped';
}
