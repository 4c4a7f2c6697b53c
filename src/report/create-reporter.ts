import type { DavitEvent } from '../model/events.js';
import { jsonReporter } from './json.js';
import { createPaint } from './line.js';
import { logReporter } from './log.js';
import type { LoggerOptions } from './logger.js';
import { noticeReporter } from './notices.js';
import { combine, type Reporter } from './reporter.js';
import { resultFileReporter } from './result-file.js';
import { canRedraw, logLevel, onGitHub, wantsColor } from './settings.js';
import { createSink } from './sink.js';

export interface ReporterOptions {
  output: 'text' | 'json' | 'markdown';
  verbosePrefix: boolean;
  /** No progress and no summary, only notices and errors. */
  quiet?: boolean;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  env: NodeJS.ProcessEnv;
}

/** How text is written to stderr. */
export interface TextStyle extends LoggerOptions {
  asLog: boolean;
}

export function textStyle({ output, verbosePrefix, stderr, env }: ReporterOptions): TextStyle {
  const level = logLevel(env);
  // Log levels and prefixes need line output. JSON events, or a pipe's output, would corrupt the live task list.
  const wantsLines = level !== 'info' || verbosePrefix || output === 'json' || env.STATSD_ENV === 'development';
  const asLog = !canRedraw(stderr, env) || wantsLines;
  return { sink: createSink(stderr), paint: createPaint(wantsColor(stderr, env)), level, verbosePrefix, asLog };
}

/** Markdown output writes the step summary itself. */
export function stepSummaryPath({ output, env }: ReporterOptions): string | undefined {
  return output === 'markdown' ? undefined : env.GITHUB_STEP_SUMMARY;
}

export async function humanReporter(options: ReporterOptions): Promise<Reporter> {
  const { stderr, env } = options;
  const style = textStyle(options);
  if (options.quiet) return noticeReporter(style, style.asLog);
  if (!style.asLog) return (await import('./terminal/terminal.js')).terminalReporter(stderr, style.sink, style.paint);
  const log = logReporter(style);
  if (!onGitHub(env)) return log;
  return (await import('./github/github.js')).githubReporter(log, style.sink, env, stepSummaryPath(options));
}

export async function metricsReporters({ env, stderr }: ReporterOptions): Promise<(() => Reporter) | undefined> {
  if (!env.STATSD_ADDR && env.STATSD_ENV !== 'development') return undefined;
  return (await import('./statsd/statsd.js')).statsdReporters(env, createSink(stderr));
}

export function eventsReporter({ output, stdout, env }: ReporterOptions) {
  return output === 'json' ? jsonReporter(createSink(stdout), logLevel(env) === 'debug') : undefined;
}

/** Combines the reporters that the flags and the environment select. Text goes to stderr, and data to stdout. */
export async function createReporter(options: ReporterOptions): Promise<Reporter> {
  const metrics = await metricsReporters(options);
  const resultFile = resultFileReporter(options.env, options.stderr);
  const reporters = [resultFile, metrics?.(), eventsReporter(options), await humanReporter(options)];
  return combine<DavitEvent>(reporters, (event) => event.type === 'result');
}
