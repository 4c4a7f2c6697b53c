import { formatDuration } from '../model/duration.js';
import { formatProblem } from '../model/errors.js';
import type { ActionEvent, DavitEvent, PhaseEvent, VerdictEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import { stepLine } from './canary.js';
import type { Line, Tone } from './line.js';
import { createLogger, type LoggerOptions } from './logger.js';
import { isPreview } from './preview.js';
import { createProgressLog } from './progress-log.js';
import type { Reporter } from './reporter.js';
import { RunProgress } from './run-progress.js';
import { type Level, NOTICE_LEVELS } from './settings.js';
import { summarize } from './summary.js';
import { createLogFormat } from './task-logs.js';
import { heartbeat } from './wait-lines.js';
import { OUTCOMES, openingLine, outcomeWord, phaseTally, phaseTitle } from './wording.js';

const TONES: Partial<Record<Level, Tone>> = { debug: 'quiet', warn: 'warning', error: 'bad' };

export function heading({ text, tone = 'heading' }: Line): Line {
  return { text: `---- ${text} `.padEnd(60, '-'), tone };
}

/** An append-only log: a line for each action and verdict, paced progress, and a heartbeat when all is quiet. */
export function logReporter(options: LoggerOptions, heartbeatMs = 15_000): Reporter {
  const progress = new RunProgress();
  const logger = createLogger(options, progress);
  const formatLog = createLogFormat(progress);
  const progressLog = createProgressLog(progress, log, options.level !== 'debug');
  let heartbeatTimer: NodeJS.Timeout | undefined;

  function log(level: Level, lines: Line[]) {
    if (logger(level, lines) && level !== 'debug') heartbeatTimer?.refresh();
  }

  function say(level: Level, text: string, tone = TONES[level]) {
    log(level, [{ text, tone }]);
  }

  function stopTimers() {
    clearInterval(heartbeatTimer);
    progressLog.reset();
  }

  function reportPhase({ phase, state }: PhaseEvent) {
    const { number, repeated, since } = progress.current;
    stopTimers();
    heartbeatTimer =
      state === 'started' ? setInterval(() => logger('info', heartbeat(progress)), heartbeatMs).unref() : undefined;
    if (isPreview(progress.start)) return;
    const title = phaseTitle(phase, progress.start);
    if (state === 'started')
      return log('info', [heading({ text: `Phase ${number}: ${title}${repeated ? ' again' : ''}` })]);
    const counts = phaseTally(progress);
    const end = `${state === 'failed' ? 'stopped after' : 'took'} ${formatDuration(Date.now() - since)}`;
    say('info', `${title} ${end}${counts && `: ${counts}`}`, 'quiet');
  }

  function reportAction({ resource, action, message }: ActionEvent) {
    const text = `${progress.name(resource)} ${outcomeWord(action, progress.start)}`;
    if (action === 'unchanged' && !message) say('debug', text);
    else say(action === 'failed' ? 'error' : 'info', message ? `${text}: ${message}` : text);
  }

  function reportVerdict({ resource, verdict, message }: VerdictEvent, awaited: boolean) {
    const text = `${progress.name(resource)} ${OUTCOMES[verdict]}: ${message}`;
    if (verdict !== 'ready') say(verdict === 'unverified' ? 'warn' : 'error', text);
    else if (awaited) say('info', text, 'good');
    else say('debug', text);
  }

  function report(event: DavitEvent) {
    const awaited = event.type === 'verdict' && progress.current.waits.has(refKey(event.resource));
    progress.update(event);
    switch (event.type) {
      case 'start':
        return say(isPreview(event) ? 'debug' : 'info', openingLine(event));
      case 'plan':
        return say('debug', `Plan: ${event.phases.map((p) => `${p.phase} (${p.resources.length})`).join(', ')}`);
      case 'phase':
        return reportPhase(event);
      case 'action':
        return reportAction(event);
      case 'progress':
        return progressLog.add(event);
      case 'verdict':
        return reportVerdict(event, awaited);
      case 'canary':
        return event.state === 'planned' ? undefined : log('info', [stepLine(event, progress)]);
      case 'log':
        progressLog.beforeLogOf(event.resource);
        return log('info', formatLog(event));
      case 'notice':
        return say(NOTICE_LEVELS[event.level], formatProblem(event));
      case 'result': {
        stopTimers();
        const summary = summarize(event, progress, options.target?.name);
        if (summary) logger(event.status === 'success' ? 'info' : 'fatal', [heading(summary.title), ...summary.body]);
      }
    }
  }

  return {
    report,
    close() {
      stopTimers();
      return options.sink.flushed();
    },
  };
}
