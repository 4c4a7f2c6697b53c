import { groupBy } from '../model/collections.js';
import type { ChangeEvent } from '../model/events.js';
import { describeRef } from '../model/object.js';
import { createPaint, type Line, rowsOf, type Tone } from './line.js';
import type { Reporter } from './reporter.js';
import { wantsColor } from './settings.js';
import { createSink } from './sink.js';

const STYLES: Record<ChangeEvent['action'], { sign: string; verb: string; tone: Tone }> = {
  created: { sign: '+', verb: 'create', tone: 'good' },
  configured: { sign: '~', verb: 'change', tone: 'warning' },
  'serverside-applied': { sign: '~', verb: 'apply', tone: 'warning' },
  replaced: { sign: '!', verb: 'replace', tone: 'warning' },
  pruned: { sign: '-', verb: 'prune', tone: 'bad' },
  'prune-skipped': { sign: '=', verb: 'skip', tone: 'quiet' },
  unchanged: { sign: '=', verb: 'leave unchanged', tone: 'quiet' },
};

const DIFF_TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'quiet' };

/** Prints the plan by phase, but only once the diff has succeeded. */
export function diffReporter(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): Reporter {
  const sink = createSink(stream);
  const paint = createPaint(wantsColor(stream, env));
  const changes: ChangeEvent[] = [];
  let namespace = '';
  return {
    report(event) {
      if (event.type === 'start') namespace = event.namespace;
      if (event.type === 'change') changes.push(event);
      if (event.type !== 'result' || event.status !== 'success') return;
      const rows = planLines(changes, namespace).flatMap((line) => rowsOf(line).map((row) => paint(line.tone, row)));
      sink.write(`${rows.join('\n')}\n`);
    },
    close: () => sink.flushed(),
  };
}

function planLines(changes: readonly ChangeEvent[], namespace: string): Line[] {
  const shown = changes.filter(({ action }) => action !== 'unchanged');
  const phases = [...groupBy(shown, ({ phase }) => phase)].flatMap(([phase, inPhase]): Line[] => [
    { text: `${phase}:`, tone: 'heading' },
    ...inPhase.flatMap((change) => changeLines(change, namespace)),
    { text: '' },
  ]);
  return [...phases, { text: tally(changes), tone: 'heading' }];
}

function changeLines({ resource, action, runs, diff, reason, message }: ChangeEvent, namespace: string): Line[] {
  const { sign, verb, tone } = STYLES[action];
  const elsewhere = resource.namespace && resource.namespace !== namespace ? ` in ${resource.namespace}` : '';
  const why = [reason && `(${reason})`, message].filter(Boolean).join(' ');
  const heading = `${runs ? 'run' : verb} ${describeRef(resource)}${elsewhere}${why && `: ${why}`}`;
  // The margin keeps manifest text away from the start of a line, where a CI system could read it as a command.
  const hunks = diff ? diff.split('\n').map((text) => ({ text, margin: '  | ', tone: DIFF_TONES[text[0] ?? ''] })) : [];
  return [{ text: heading, margin: `${sign} `, tone }, ...hunks];
}

function tally(changes: readonly ChangeEvent[]): string {
  const counts = groupBy(changes, ({ action, runs }) => (runs ? 'run' : STYLES[action].verb));
  const verbs = ['run', ...Object.values(STYLES).map(({ verb }) => verb)].filter((verb) => counts.has(verb));
  const parts = verbs.map((verb) => `${counts.get(verb)?.length} to ${verb}`).join(', ');
  return `${changes.some(wouldChange) ? 'Plan' : 'No changes'}: ${parts}.`;
}

export function wouldChange({ action }: { action: string }): boolean {
  return action !== 'unchanged' && action !== 'prune-skipped';
}
