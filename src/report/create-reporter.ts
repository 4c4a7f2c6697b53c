import { jsonReporter } from './json.js';
import { createPaint } from './line.js';
import { logReporter } from './log.js';
import { noticeReporter } from './notices.js';
import type { Reporter } from './reporter.js';
import { canRedraw, logLevel, onGitHub, wantsColor } from './settings.js';
import { createSink, type Sink } from './sink.js';

export interface ReporterOptions {
  output: 'text' | 'json';
  verbosePrefix: boolean;
  /** No progress and no summary, only notices and errors. */
  quiet?: boolean;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  env: NodeJS.ProcessEnv;
}

async function humanReporter(options: ReporterOptions, sink: Sink): Promise<Reporter> {
  const { output, verbosePrefix, stderr, env } = options;
  const level = logLevel(env);
  const paint = createPaint(wantsColor(stderr, env));
  // Log levels and prefixes need line output. JSON events, or a pipe's output, would corrupt the live task list.
  const wantsLines = level !== 'info' || verbosePrefix || output === 'json' || env.STATSD_ENV === 'development';
  const asLog = !canRedraw(stderr, env) || wantsLines;
  if (options.quiet) return noticeReporter({ sink, paint, level, verbosePrefix }, asLog);
  if (!asLog) return (await import('./terminal/terminal.js')).terminalReporter(stderr, sink, paint);
  const log = logReporter({ sink, paint, level, verbosePrefix });
  return onGitHub(env) ? (await import('./github/github.js')).githubReporter(log, sink, env) : log;
}

/** Combines the reporters that the flags and the environment select. Text goes to stderr, and data to stdout. */
export async function createReporter(options: ReporterOptions): Promise<Reporter> {
  const { env } = options;
  const stdout = createSink(options.stdout);
  const stderr = createSink(options.stderr);
  const reporters: Reporter[] = [];
  if (env.STATSD_ADDR || env.STATSD_ENV === 'development') {
    reporters.push((await import('./statsd/statsd.js')).statsdReporter(env, stderr));
  }
  if (options.output === 'json') reporters.push(jsonReporter(stdout, logLevel(env) === 'debug'));
  reporters.push(await humanReporter(options, stderr));

  let ended = false;
  return {
    report(event) {
      // After an interrupt, work that is still shutting down may emit more events.
      if (ended) return;
      ended = event.type === 'result';
      for (const reporter of reporters) reporter.report(event);
    },
    async close() {
      ended = true;
      await Promise.allSettled(reporters.map((reporter) => reporter.close()));
    },
  };
}
