import { formatProblem } from '../model/errors.js';
import { type Line, rowsOf } from './line.js';
import { createLogger, type LoggerOptions } from './logger.js';
import type { Reporter } from './reporter.js';
import { RunProgress } from './run-progress.js';
import { type Level, NOTICE_LEVELS } from './settings.js';
import { resultTitle } from './wording.js';

/** Only notices and errors, for a command whose answer is on stdout. */
export function noticeReporter(options: LoggerOptions, asLog: boolean): Reporter {
  const { sink, paint, target } = options;
  const progress = new RunProgress();
  const logger = createLogger(options, progress);

  function say(level: Level, line: Line) {
    if (asLog) logger(level, [line]);
    else if (level !== 'debug')
      for (const row of rowsOf(line)) sink.write(`${target?.tag ?? ''}${paint(line.tone, row)}\n`);
  }

  return {
    report(event) {
      progress.update(event);
      if (event.type === 'notice') {
        say(NOTICE_LEVELS[event.level], {
          text: formatProblem(event),
          tone: event.level === 'warning' ? 'warning' : 'plain',
        });
      }
      if (event.type !== 'result') return;
      for (const problem of event.errors) say('fatal', { text: formatProblem(problem), tone: 'bad' });
      if (event.status === 'interrupted')
        say('fatal', { text: resultTitle(event.status, target?.name), tone: 'warning' });
    },
    close: sink.flushed,
  };
}
