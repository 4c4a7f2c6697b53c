// Puts text into Markdown so that it stays text, also where the Markdown is printed to a CI log.
import { oneLine, plainLines } from '../plain-text.js';

const MAX_CHARACTERS = 300;

function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

export function shorten(text: string, most = MAX_CHARACTERS): string {
  return text.length > most ? `${text.slice(0, most).replace(/\p{Cs}$/u, '')}…` : text;
}

/** A code span is the only place where GitHub does not turn text into links, mentions and emoji. */
export function code(text: string, most?: number): string {
  const content = shorten(oneLine(text), most).trim();
  const fence = fenceFor(content, 1);
  return content && `${fence} ${content} ${fence}`;
}

export function cell(text: string): string {
  // Renderers disagree on what a backslash before an escaped pipe means.
  return code(text)
    .replace(/\\(?=\|)/g, '\\ ')
    .replaceAll('|', '\\|');
}

/** For the inside of an HTML element, where a code span has no effect. */
export function htmlCode(text: string): string {
  return `<code>${shorten(oneLine(text)).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</code>`;
}

/** Each row stays one line, so that none can pass for another line of a diff. */
export function fenced(language: string, rows: readonly string[]): string {
  const text = rows.map((row) => plainLines(row).join(' ')).join('\n');
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}
