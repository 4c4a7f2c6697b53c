import type { YAMLException } from 'js-yaml';
import { lineAt, TextError } from '../source-text.js';
import { MAX_DEPTH } from './limits.js';

export const TOO_DEEP = `values are nested more than ${MAX_DEPTH} deep, which is the limit.`;
export const UNRENDERED = '"{{" looks like a template that was not rendered. Render it first, or quote the value.';
export const INVALID_TAG = 'a value that starts with "!" is a tag, but this one is not valid. Quote the value.';

const TAB = 'a tab is used for indentation. Use spaces.';
export const UNCLOSED_QUOTE = 'a value has no closing quote. Add it.';
const RESERVED = 'a value starts with a character that YAML reserves. Put the value in quotes.';
const COLON = 'a value contains ": ", or this line is indented too far. Quote the value, or fix the indentation.';
const UNEXPECTED = 'unexpected text. Check the indentation, and quote any value that has special characters.';

// js-yaml's messages can quote the text, so none of them is passed on.
const CAUSES: [reason: RegExp, cause: string][] = [
  [/^nesting exceeded/, TOO_DEEP],
  [/^tab characters/, TAB],
  [/alias/, 'a value that starts with "*" is an alias, but no such anchor is defined above it. Quote the value.'],
  [/tag/, INVALID_TAG],
  [/escape|hexadecimal/, 'a backslash in double quotes is not a valid escape. Double it, or use single quotes.'],
  [/^missed comma/, 'a comma or a closing bracket is missing.'],
  [
    /^bad indentation|document separator/,
    'the indentation does not match the lines above. Align it with its siblings.',
  ],
  [
    /colon is missed|multiline key|key-value separator/,
    'a key has no ": " after it, or is not aligned with its siblings.',
  ],
  [
    /non-printable|valid JSON character/,
    'this value has a control character. Remove it, or escape it in double quotes.',
  ],
];

/** Where the parser was when it failed. */
interface Progress {
  /** The first line of the innermost unfinished node. */
  openLine: number;
  /** The first line of the last finished node. */
  lastNodeLine: number;
  /** The first line of the last scalar that was not plain. */
  lastQuotedLine: number | undefined;
}

export function syntaxError(text: string, { reason, mark }: YAMLException, progress: Progress): TextError {
  const lines = text.split('\n');
  const error = (cause: string, line: number) =>
    new TextError(`invalid YAML: ${likelyCause(lines[line - 1] ?? '') ?? cause}`, line);

  // The parser reports these where it stopped looking, which may be far below the mistake.
  if (/end of .* quoted scalar/.test(reason)) return error(UNCLOSED_QUOTE, progress.openLine);
  if (/end of .* flow collection/.test(reason)) return error('a bracket is not closed.', progress.openLine);
  const offset = Math.min(mark?.position ?? 0, text.trimEnd().length);
  const line = lineAt(text, offset);
  // A value with no closing quote ends at the opening quote of a later value.
  const { lastQuotedLine = line } = progress;
  if (lastQuotedLine < line && /[:,[{-] *["']$/.test(text.slice(Math.max(0, offset - 40), offset))) {
    return error(UNCLOSED_QUOTE, lastQuotedLine);
  }
  // A line that is not YAML is read as the start of an unquoted value, which fails at the next key's colon.
  const { lastNodeLine } = progress;
  if (text[offset] === ':' && likelyCause(lines[lastNodeLine - 1] ?? '')) return error(UNEXPECTED, lastNodeLine);
  if (/multiline key|colon is missed/.test(reason)) return error(causeOf(reason), lastNodeLine);
  if (/^bad indentation/.test(reason) && text[offset] === ':') return error(COLON, line);
  if (/^bad indentation/.test(reason) && /[@`%,\]}]/.test(text.charAt(offset))) return error(RESERVED, line);
  return error(causeOf(reason), line);
}

function causeOf(reason: string): string {
  return CAUSES.find(([pattern]) => pattern.test(reason))?.[1] ?? UNEXPECTED;
}

function likelyCause(line: string): string | undefined {
  if (/^ *\t/.test(line)) return TAB;
  if (/^(<{7}|={7}|>{7})/.test(line)) return 'this is an unresolved merge conflict.';
  if (line.includes('<%')) return 'this looks like a template. Name the file *.yaml.erb or *.yaml.ejs.';
  if (line.includes('{{')) return UNRENDERED;
  if (line.includes('\u00A0')) return 'this line has a no-break space, perhaps from a web page. Use plain spaces.';
  if (line.startsWith('```')) return 'this is a Markdown fence. Remove the line.';
  if (/^\s*\/[/*]/.test(line)) return 'this is not a comment in YAML or JSON. Remove it, or start it with "#".';
  return undefined;
}
