import { type Document, type ErrorCode, visit, type YAMLError } from 'yaml';
import { MAX_DEPTH } from '../limits.js';
import { lineAt, TextError } from '../text.js';

export const TOO_DEEP = `values are nested more than ${MAX_DEPTH} deep, which is the limit.`;

const INDENTATION =
  'the indentation does not fit the lines above, or a bracket is not closed. Line it up with its siblings.';
const TAB = 'a tab is used for indentation. Use spaces.';
const QUOTE_IT = 'Put the value in quotes.';

// The library's own messages quote the text, so none of them is passed on.
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts no known escape. Double the backslash, or use single quotes.',
  BAD_INDENT: INDENTATION,
  BAD_SCALAR_START: `a value starts with a character that YAML reserves. ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a value holds ": ", or the next line is indented too far. Quote the value, or mend the indentation.`,
  BLOCK_IN_FLOW: 'a comma or a closing bracket is missing.',
  KEY_OVER_1024_CHARS: 'a key is longer than 1,024 characters.',
  MISSING_CHAR: 'a closing quote, a bracket, a comma, the "-" of a list item or the ": " after a key is missing.',
  MULTILINE_IMPLICIT_KEY: 'a key has no ": " after it, or the line is not indented like its siblings.',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAB_AS_INDENT: TAB,
};

export function syntaxError(text: string, document: Document, { code, pos: [offset] }: YAMLError): TextError {
  const quote = code === 'MISSING_CHAR' ? openQuote(text, document, offset) : undefined;
  if (quote !== undefined) return new TextError(`invalid YAML: ${UNCLOSED}`, lineAt(text, quote));
  const line = lineAt(text, Math.min(offset, text.trimEnd().length));
  const content = text.split('\n', line).at(-1) ?? '';
  return new TextError(`invalid YAML: ${likelyCause(content) ?? CAUSES[code] ?? UNEXPECTED}`, line);
}

/** The library places a missing quote where it stopped looking, which may be far below. */
function openQuote(text: string, document: Document, end: number): number | undefined {
  let start: number | undefined;
  visit(document, {
    Scalar(_key, { type, range }) {
      if (!range || range[1] !== end || !type?.startsWith('QUOTE')) return;
      if (end - range[0] === 1 || text[end - 1] !== text[range[0]]) start = range[0];
    },
  });
  return start;
}

const UNCLOSED = 'a value has no closing quote. Add it or, if the value spans lines, indent them past its key.';
const UNEXPECTED =
  'something unexpected stands here. Check the indentation, and quote a value that has special characters.';

function likelyCause(line: string): string | undefined {
  if (/^ *\t/.test(line)) return TAB;
  if (/^(<{7}|={7}|>{7})/.test(line)) return 'a merge conflict is not resolved.';
  if (line.includes('<%')) return 'this looks like a template. Name the file *.yaml.erb or *.yaml.ejs.';
  if (line.includes('{{')) return UNRENDERED;
  if (line.includes('\u00A0')) return 'this line has a no-break space, as text from a web page may. Use plain spaces.';
  if (line.startsWith('```')) return 'this is a Markdown fence. Remove the line.';
  if (/^\s*\/[/*]/.test(line)) return 'this is no comment in YAML or JSON. Remove it, or start it with "#".';
  return undefined;
}

export const UNRENDERED = '"{{" looks like a template that was not rendered. Render it first, or quote the value.';
