import { dig, type Json } from '../json.js';
import type { FieldPath } from '../manifest.js';
import { lineAt, TextError } from '../source-text.js';
import { type Chunk, splitDocuments } from './split.js';
import { parseSyntaxTree } from './syntax-tree.js';
import { type Dialect, type Lines, MANIFEST_DIALECT, toJson } from './values.js';

export interface Document {
  value: Json;
  /** Mistakes that leave no doubt about the value. Their lines count from the start of the whole text. */
  warnings: TextError[];
  /** The line of a field in the whole text, or of its nearest ancestor. */
  lineOf(path: FieldPath): number;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what YAML forbids
const CONTROL = /[\x00-\x08\x0B\x0C\x0E-\x1F]/;

/** Yields each non-empty document of a YAML or JSON text, or the error that makes it unreadable. */
export function* readDocuments(text: string, dialect = MANIFEST_DIALECT): Generator<Document | TextError> {
  for (const chunk of splitDocuments(text)) {
    try {
      const document = readDocument(chunk, dialect);
      if (document.value !== null) yield document;
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      yield error;
    }
  }
}

/** Throws a TextError, whose line counts from the start of the whole text. */
export function readDocument(chunk: Chunk, dialect = MANIFEST_DIALECT): Document {
  const inWholeText = ({ message, line }: TextError) => new TextError(message, chunk.line + line - 1);
  try {
    const control = chunk.text.search(CONTROL);
    if (control >= 0) {
      const message =
        'this line has a control character, such as a colour code. Remove it, or escape it in double quotes.';
      throw new TextError(message, lineAt(chunk.text, control));
    }
    const warnings: TextError[] = [];
    const value = toJson(parseSyntaxTree(chunk.text), dialect, { warnings });
    return { value, warnings: warnings.map(inWholeText), lineOf: lineFinder(chunk, dialect) };
  } catch (error) {
    throw error instanceof TextError ? inWholeText(error) : error;
  }
}

/** Lines are rarely needed and take more memory than the values, so the accepted text is parsed again on demand. */
function lineFinder({ text, line: firstLine }: Chunk, dialect: Dialect): Document['lineOf'] {
  const lines: Lines = new Map();
  let root: Json | undefined;
  return (path) => {
    if (path.length === 0) return firstLine;
    root ??= toJson(parseSyntaxTree(text), dialect, { lines });
    let line = 1;
    let parent = root;
    for (const step of path) {
      line = lines.get(parent)?.get(step) ?? line;
      parent = dig(parent, step) ?? null;
    }
    return firstLine + line - 1;
  };
}
