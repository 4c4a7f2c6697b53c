// Maps output lines back to template lines. Each newline in the template's literal text gets a marker with its line
// number. The marker passes through loops and conditions like any other text, and is removed from the result.

import { countNewlines } from '../../model/source-text.js';
import type { Origin, SourceText } from '../source.js';

const MARK = `\uE000${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`${MARK}(\\d+)$`);

/** Matches an ERB or EJS tag, with its modifier and code. An unclosed tag has no `close` group. */
export const TAG = /<%(?!%)(?<modifier>[-=#_]?)(?<code>(?:%%>|(?![-_]?%>)[\s\S])*)(?<close>[-_]?%>)?/g;
const TAG_OR_NEWLINE = new RegExp(`<%%|${TAG.source}|\\n(?<!(?:-%>|_%>[ \\t]*)(?:<%%|%%>)*\\n)`, 'g');

export function markLines(template: string): string {
  // A template that reads its own output buffer must not see the markers.
  if (/_erbout|__output/.test(template)) return template;
  let line = 1;
  let counted = 0;
  return template.replace(TAG_OR_NEWLINE, (token, _modifier, _code, _close, offset: number) => {
    line += countNewlines(template, counted, offset);
    counted = offset;
    return token === '\n' ? `${MARK}${line}\n` : token;
  });
}

/** Removes the markers from a template's output. `partials` lists the partials that were inserted as text, in order. */
export function traceLines(template: SourceText, output: string, partials: SourceText[]): SourceText {
  const { file } = template;
  const origins: Origin[] = [];
  const lines = output.split('\n').map((text, index) => {
    const mark = MARKED.exec(text);
    // The lines of a multi-line value map to the template line on which the value ends.
    while (mark && origins.length <= index) origins.push({ file, line: Number(mark[1]) });
    return mark ? text.slice(0, mark.index) : text;
  });
  const last = countNewlines(template.text.trimEnd()) + 1;
  while (origins.length < lines.length) origins.push({ file, line: Math.min((origins.at(-1)?.line ?? 0) + 1, last) });

  const text = lines.join('\n').replace(/\r(?=\n)/g, '');
  let from = 0;
  let line = 0;
  for (const partial of partials) {
    const start = text.indexOf(partial.text, from);
    if (start < 0) continue;
    line += countNewlines(text, from, start);
    const own = partial.origins?.slice(0, countNewlines(partial.text.trimEnd()) + 1) ?? [];
    for (const [index, place] of own.entries()) origins[line + index] = place;
    line += countNewlines(partial.text);
    from = start + partial.text.length;
  }
  return { file, text, origins };
}
