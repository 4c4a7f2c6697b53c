import { type Line, type Paint, rowsOf } from './line.js';
import { oneLine } from './plain-text.js';
import type { RunProgress } from './run-progress.js';
import { type Level, reaches } from './settings.js';
import type { Sink } from './sink.js';

export interface LoggerOptions {
  sink: Sink;
  paint: Paint;
  level: Level;
  verbosePrefix: boolean;
  /** For one of several targets. Its tag comes before the text of each line. */
  target?: { name: string; tag: string };
}

const two = (amount: number) => String(amount).padStart(2, '0');

/** `2026-01-31 09:05:00 +0100`, in local time. */
function timestamp(now: Date): string {
  const offset = -now.getTimezoneOffset();
  const local = new Date(now.getTime() + offset * 60_000).toISOString();
  const zone = `${offset < 0 ? '-' : '+'}${two(Math.floor(Math.abs(offset) / 60))}${two(Math.abs(offset) % 60)}`;
  return `${local.slice(0, 10)} ${local.slice(11, 19)} ${zone}`;
}

/**
 * Writes lines in krane's format: `[INFO][2026-01-31 09:05:00 +0100]`, a tab and the text. Returns whether it wrote.
 */
export function createLogger(options: LoggerOptions, progress: RunProgress): (level: Level, lines: Line[]) => boolean {
  return (level, lines) => {
    if (lines.length === 0 || !reaches(level, options.level)) return false;
    const { context, namespace } = progress.start;
    const place = options.verbosePrefix ? oneLine(`[${context}]${namespace && `[${namespace}]`}`) : '';
    const prefix = `[${level.toUpperCase()}][${timestamp(new Date())}]${place}\t${options.target?.tag ?? ''}`;
    const rows = lines.flatMap((line) => rowsOf(line).map((row) => `${prefix}${options.paint(line.tone, row)}\n`));
    options.sink.write(rows.join(''));
    return true;
  };
}
