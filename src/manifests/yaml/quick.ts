// Most manifests use a small part of YAML, and reading that part directly is many times as fast as building a syntax
// tree. This reader gives up on anything else, errors included, and leaves the document to the full one.
import type { Json, JsonObject } from '../../model/json.js';
import { MAX_DEPTH } from '../limits.js';
import { plainKey, plainValue } from './scalar.js';
import { note, type Offsets } from './tree.js';

const START = String.raw`(?:[^\s\-?:,[\]{}#&*!|>'"%@\x60]|-(?=[^\s,[\]{}]))`;
const PLAIN = new RegExp(String.raw`${START}(?:[^\s:]|:(?=\S)| +(?=[^\s:#]))*`, 'y');
const FLOW_PLAIN = new RegExp(String.raw`${START}(?:[^\s:,[\]{}]|:(?=[^\s,[\]{}])| +(?=[^\s:#,[\]{}]))*`, 'y');
const QUOTED = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*(?:''[^']*)*'/y;
const COLON = /:(?: +|(?=\n|$))/y;
const DASH = /-(?: +|(?=\n|$))/y;
const LINE_END = / *(?:(?<= )#[^\n]*)?(?:\n|$)/y;
const EMPTY_LINES = /(?: *(?:#[^\n]*)?(?:\n|$))*/y;
const SPACES = / */y;
const FLOW_SPACE = /(?:[ \t\n]+(?:#[^\n]*)?)*/y;
const LITERAL = /\|[-+]?/y;
const LONGEST_KEY = 500;

const GIVE_UP = Symbol('give up');

/** Reads one document. Undefined means that it takes the full reader. */
export function readQuick(text: string, offsets?: Offsets): Json | undefined {
  let at = 0;
  /** The column of `at` once it has moved to a new line; -1 at the end of the text. */
  let column = 0;

  function giveUp(): never {
    throw GIVE_UP;
  }

  function skip(pattern: RegExp): boolean {
    pattern.lastIndex = at;
    if (!pattern.test(text)) return false;
    at = pattern.lastIndex;
    return true;
  }

  function take(pattern: RegExp): string | undefined {
    const start = at;
    return skip(pattern) ? text.slice(start, at) : undefined;
  }

  function nextLine(): void {
    skip(EMPTY_LINES);
    const start = at;
    skip(SPACES);
    column = at < text.length ? at - start : -1;
  }

  function atDash(): boolean {
    DASH.lastIndex = at;
    return DASH.test(text);
  }

  /** A key and its colon, if that is what comes next. */
  function blockKey(): string | undefined {
    const start = at;
    const token = take(PLAIN) ?? take(QUOTED);
    if (token !== undefined && skip(COLON)) return keyOf(token);
    at = start;
    return undefined;
  }

  function keyOf(token: string): string {
    if (token.length > LONGEST_KEY || token.includes('\n')) giveUp();
    const key = /^["']/.test(token) ? unquote(token) : plainKey(token);
    return key === undefined || key === '<<' || key === '__proto__' ? giveUp() : key;
  }

  /** Whatever starts a line, or follows a dash, inside a parent at the given column. */
  function block(parent: number, depth: number): Json {
    if (depth > MAX_DEPTH) giveUp();
    if (atDash()) return list(column, depth);
    const start = at;
    if (blockKey() === undefined) return inline(parent, depth);
    at = start;
    return mapping(column, depth);
  }

  function mapping(indent: number, depth: number): JsonObject {
    const result: JsonObject = {};
    while (column === indent) {
      const start = at;
      const key = blockKey();
      if (key === undefined || Object.hasOwn(result, key)) giveUp();
      note(offsets, result, key, start);
      if (skip(LINE_END)) {
        nextLine();
        result[key] = column > indent || (column === indent && atDash()) ? block(indent, depth + 1) : null;
      } else result[key] = inline(indent, depth + 1);
    }
    return column > indent ? giveUp() : result;
  }

  function list(indent: number, depth: number): Json[] {
    const result: Json[] = [];
    for (let dash = at; column === indent && skip(DASH); dash = at) {
      if (skip(LINE_END)) nextLine();
      else column += at - dash;
      note(offsets, result, result.length, column > indent ? at : dash);
      result.push(column > indent ? block(indent, depth + 1) : null);
    }
    return column > indent ? giveUp() : result;
  }

  function inline(parent: number, depth: number): Json {
    const header = take(LITERAL);
    const value = header ? null : flow(PLAIN, depth);
    if (!skip(LINE_END)) giveUp();
    const result = header ? literal(header, parent) : value;
    nextLine();
    return column > parent ? giveUp() : result;
  }

  function literal(header: string, parent: number): string {
    const indent = (take(SPACES) ?? '').length;
    if (parent < 0 || indent <= parent || /^[\n\t]?$/.test(text.charAt(at))) giveUp();
    at -= indent;
    const body = take(new RegExp(`(?: {${indent}}[^\\n]*(?:\\n|$)| *\\n)+`, 'y')) ?? '';
    if (/\n[ \t]+\n*$/.test(body)) giveUp();
    const content = `\n${body}`.replace(new RegExp(`\\n {1,${indent}}`, 'g'), '\n').slice(1);
    let end = content.length;
    while (content[end - 1] === '\n') end--;
    if (header === '|+' && end < content.length) return content;
    return content.slice(0, end) + (header === '|-' ? '' : '\n');
  }

  // As in kubectl, the later lines of a value in brackets or quotes may have any indentation.
  function flow(plain: RegExp, depth: number): Json {
    if (depth > MAX_DEPTH) giveUp();
    if (text[at] === '[') {
      const result: Json[] = [];
      entries(']', () => {
        note(offsets, result, result.length, at);
        result.push(flow(FLOW_PLAIN, depth + 1));
      });
      return result;
    }
    if (text[at] === '{') {
      const result: JsonObject = {};
      entries('}', () => {
        const start = at;
        const key = keyOf(take(QUOTED) ?? take(FLOW_PLAIN) ?? giveUp());
        if (text[at++] !== ':' || Object.hasOwn(result, key)) giveUp();
        note(offsets, result, key, start);
        skip(FLOW_SPACE);
        result[key] = flow(FLOW_PLAIN, depth + 1);
      });
      return result;
    }
    const quoted = take(QUOTED);
    if (quoted) return unquote(quoted);
    const value = plainValue(take(plain) ?? giveUp());
    return typeof value === 'number' && !Number.isFinite(value) ? giveUp() : value;
  }

  function entries(close: string, entry: () => void): void {
    for (at++; skip(FLOW_SPACE) && text[at] !== close; ) {
      entry();
      skip(FLOW_SPACE);
      if (text[at] === ',') at++;
      else if (text[at] !== close) giveUp();
    }
    at++;
  }

  try {
    nextLine();
    const value = block(-1, 0);
    return column < 0 ? value : undefined;
  } catch {
    // Besides giving up: an escape that JSON lacks, or a value too long for a regular expression's stack.
    return undefined;
  }
}

function unquote(token: string): string {
  const folded = token.includes('\n') ? fold(token) : token;
  if (token[0] === "'") return folded.slice(1, -1).replaceAll("''", "'");
  return folded.includes('\\') ? JSON.parse(folded.replaceAll('\n', '\\n')) : folded.slice(1, -1);
}

function fold(token: string): string {
  if (/\\[ \t]*\n/.test(token)) throw GIVE_UP;
  return token.replace(/[ \t\n]+/g, (space) => {
    const breaks = space.split('\n').length - 1;
    return breaks === 0 ? space : '\n'.repeat(breaks - 1) || ' ';
  });
}
