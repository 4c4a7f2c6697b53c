import { formatDuration } from '../model/duration.js';
import { formatProblem } from '../model/errors.js';
import type { ActionEvent, DavitEvent, PhaseEvent, VerdictEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import { count } from '../model/text.js';
import { Board } from './board.js';
import type { Line, Tone } from './line.js';
import { createLogger, type LoggerOptions } from './logger.js';
import type { Reporter } from './reporter.js';
import type { Level } from './settings.js';
import { summarize } from './summary.js';
import { createLogFormat } from './task-logs.js';
import { OUTCOMES, opening, phaseTally, phaseTitle } from './wording.js';

const HEARTBEAT_OBJECTS = 10;
const LEVELS = { debug: 'debug', info: 'info', warning: 'warn' } as const;
const TONES: Partial<Record<Level, Tone>> = { debug: 'quiet', warn: 'warning', error: 'bad' };

function heading({ text, tone = 'heading' }: Line): Line {
  return { text: `---- ${text} `.padEnd(60, '-'), tone };
}

function heartbeat(board: Board): Line[] {
  const elapsed = (since: number) => formatDuration(Date.now() - since);
  const waits = board.waits();
  const { phase, since } = board.current;
  const awaited = waits.length > 0 ? `, waiting for ${count(waits.length, 'object')}:` : '';
  const lines = waits.slice(0, HEARTBEAT_OBJECTS).map(
    (wait): Line => ({
      text: `${board.name(wait.resource)} (${elapsed(wait.since)}): ${wait.message}`,
      tone: wait.trouble ? 'warning' : 'plain',
      margin: '  ',
    }),
  );
  if (waits.length > lines.length) lines.push({ text: `and ${waits.length - lines.length} more`, margin: '  ' });
  return [{ text: `Still in ${phase} after ${elapsed(since)}${awaited}` }, ...lines];
}

/** Append-only lines: one for each change of state, and a heartbeat when there has been none for a while. */
export function logReporter(options: LoggerOptions, heartbeatMs = 15_000): Reporter {
  const board = new Board();
  const logger = createLogger(options, board);
  const formatLog = createLogFormat(board);
  let pulse: NodeJS.Timeout | undefined;

  function log(level: Level, lines: Line[]) {
    if (logger(level, lines) && level !== 'debug') pulse?.refresh();
  }

  function say(level: Level, text: string, tone = TONES[level]) {
    log(level, [{ text, tone }]);
  }

  function reportPhase({ phase, state }: PhaseEvent) {
    const { number, since } = board.current;
    clearInterval(pulse);
    pulse = state === 'started' ? setInterval(() => logger('info', heartbeat(board)), heartbeatMs).unref() : undefined;
    if (board.start.command === 'diff') return;
    if (state === 'started') return log('info', [heading({ text: `Phase ${number}: ${phaseTitle(phase)}` })]);
    const counts = phaseTally(board.current);
    const end = `${state === 'failed' ? 'stopped after' : 'took'} ${formatDuration(Date.now() - since)}`;
    say('info', `${phaseTitle(phase)} ${end}${counts && `: ${counts}`}`, 'quiet');
  }

  function reportAction({ resource, action, message }: ActionEvent) {
    const text = `${board.name(resource)} ${action === 'prune-skipped' ? 'not pruned' : OUTCOMES[action]}`;
    if (action === 'unchanged' && !message) say('debug', text);
    else say(action === 'failed' ? 'error' : 'info', message ? `${text}: ${message}` : text);
  }

  function reportVerdict({ resource, verdict, message }: VerdictEvent, awaited: boolean) {
    const text = `${board.name(resource)} ${OUTCOMES[verdict]}: ${message}`;
    if (verdict !== 'ready') say(verdict === 'unverified' ? 'warn' : 'error', text);
    else if (awaited) say('info', text, 'good');
    else say('debug', text);
  }

  function report(event: DavitEvent) {
    const awaited = event.type === 'verdict' && board.current.waits.has(refKey(event.resource));
    board.update(event);
    switch (event.type) {
      case 'start':
        return say(event.command === 'diff' ? 'debug' : 'info', opening(event));
      case 'plan':
        return say('debug', `Plan: ${event.phases.map((p) => `${p.phase} (${p.resources.length})`).join(', ')}`);
      case 'phase':
        return reportPhase(event);
      case 'action':
        return reportAction(event);
      case 'progress':
        return say(event.state === 'trouble' ? 'warn' : 'info', `${board.name(event.resource)}: ${event.message}`);
      case 'verdict':
        return reportVerdict(event, awaited);
      case 'log':
        return log('info', formatLog(event));
      case 'notice':
        return say(LEVELS[event.level], formatProblem(event));
      case 'result': {
        clearInterval(pulse);
        const summary = summarize(event, board);
        if (summary) logger(event.status === 'success' ? 'info' : 'fatal', [heading(summary.title), ...summary.body]);
      }
    }
  }

  return {
    report,
    close() {
      clearInterval(pulse);
      return options.sink.flushed();
    },
  };
}
