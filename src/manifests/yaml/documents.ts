import type { Json } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { countNewlines, lineAt, TextError } from '../text.js';
import { readQuick } from './quick.js';
import { type Chunk, splitDocuments } from './split.js';
import { type Offsets, offsetOf, type Reader } from './tree.js';

export interface Document {
  value: Json;
  /** The line of a field in the whole text, or of its nearest ancestor. */
  lineOf(path: FieldPath): number;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what YAML forbids
const CONTROL = /[\x00-\x08\x0B\x0C\x0E-\x1F]/;

/** Each document of a YAML or JSON text that is not empty, or the reason why it cannot be read. */
export async function* readDocuments(text: string): AsyncGenerator<Document | TextError> {
  for (const chunk of splitDocuments(text)) {
    const document = await readDocument(chunk);
    if (document instanceof TextError || document.value !== null) yield document;
  }
}

async function readDocument(chunk: Chunk): Promise<Document | TextError> {
  try {
    const control = chunk.text.search(CONTROL);
    if (control >= 0) {
      const message =
        'this line has a control character, such as a colour code. Remove it, or escape it in double quotes.';
      throw new TextError(message, lineAt(chunk.text, control));
    }
    const value = readQuick(chunk.text);
    if (value !== undefined) return { value, lineOf: locator(chunk, readQuick) };
    const { readFull } = await import('./full.js');
    return { value: readFull(chunk.text), lineOf: locator(chunk, readFull) };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    return new TextError(error.message, chunk.line + error.line - 1);
  }
}

/** Positions are seldom wanted and take more memory than the values, so the text is read again for them. */
function locator({ text, line }: Chunk, read: Reader): Document['lineOf'] {
  let tree: { root: Json; offsets: Offsets } | undefined;
  // The items of a long List are asked for in order, so counting goes on from the last answer.
  let last = { offset: 0, line };
  return (path) => {
    if (path.length === 0) return line;
    if (!tree) {
      const offsets: Offsets = new Map();
      tree = { root: read(text, offsets) ?? null, offsets };
    }
    const offset = offsetOf(tree.root, tree.offsets, path) ?? 0;
    const moved = countNewlines(text, last.offset, offset) - countNewlines(text, offset, last.offset);
    last = { offset, line: last.line + moved };
    return last.line;
  };
}
