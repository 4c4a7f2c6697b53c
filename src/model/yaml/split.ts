import { countNewlines } from '../source-text.js';

/** The text of one document, from its first line of content. */
export interface Chunk {
  text: string;
  line: number;
}

const MARKER = /(?<![^\n])(?:---|\.\.\.)(?=[ \t\n]|$)|(?<![^\n])---(?=#)/g;
const NO_CONTENT = /[ \t]*(?:#[^\n]*)?(?:\n|$)|%(?:YAML|TAG) [^\n]*\n/y;
const JSON_TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g;

/** Splits a text into documents, so that an error in one does not hide the others. Empty documents are omitted. */
export function* splitDocuments(text: string): Generator<Chunk> {
  let line = 1;
  let counted = 0;
  for (const [from, to] of betweenMarkers(text)) {
    let start = from;
    for (NO_CONTENT.lastIndex = start; start < to && NO_CONTENT.test(text); ) start = NO_CONTENT.lastIndex;
    if (start >= to) continue;
    // What follows a marker on its line, such as a tag, is not indented.
    if (from > 0 && start === from) while (text[start] === ' ' || text[start] === '\t') start++;
    line += countNewlines(text, counted, start);
    counted = start;
    yield* jsonValues({ text: text.slice(start, to) + (text[to - 1] === '\n' ? '' : '\n'), line });
  }
}

function* betweenMarkers(text: string): Generator<[number, number]> {
  let start = 0;
  for (const { index } of text.matchAll(MARKER)) {
    yield [start, index];
    start = index + 3;
  }
  yield [start, text.length];
}

/** JSON objects may follow one another with no marker, as `jq` prints them. */
function* jsonValues({ text, line }: Chunk): Generator<Chunk> {
  let start = 0;
  if (/^\s*\{\s*"/.test(text) && /\}\s*\{/.test(text)) {
    const next = /\s*(?=\{)/y;
    let depth = 0;
    for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
      if (token === '{') depth++;
      if (token !== '}' || --depth > 0) continue;
      next.lastIndex = index + 1;
      if (!next.test(text)) break;
      yield { text: text.slice(start, index + 1), line };
      line += countNewlines(text, start, next.lastIndex);
      start = next.lastIndex;
    }
  }
  yield { text: text.slice(start), line };
}
