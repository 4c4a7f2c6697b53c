import { isUtf8 } from 'node:buffer';
import type { Problem } from '../model/errors.js';

export interface Place {
  file: string;
  line: number;
}

/** The text of one input, with LF line ends. */
export interface SourceText {
  file: string;
  text: string;
  /** For a template's output: where each of its lines was written. */
  origins?: Place[];
}

/** Something unreadable at a line of a text. The message never quotes the text, which may hold a secret. */
export class TextError extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

export function placeOf({ file, origins }: SourceText, line: number): Place {
  return origins?.[Math.min(line, origins.length) - 1] ?? { file, line };
}

export function problemIn(source: SourceText, { line, message }: TextError): Problem {
  return { ...placeOf(source, line), message };
}

export function countNewlines(text: string, start = 0, end = text.length): number {
  let found = 0;
  for (let at = text.indexOf('\n', start); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) found++;
  return found;
}

export function lineAt(text: string, offset: number): number {
  return countNewlines(text, 0, offset) + 1;
}

/** UTF-8 or UTF-16, with any line ends. Throws a TextError. */
export function decodeText(bytes: Buffer): string {
  const text = decode(bytes)
    // Files joined by `cat` keep their byte order marks.
    .replace(/^\uFEFF+/gm, '')
    .replace(/\r+\n|\r/g, '\n');
  const nul = text.indexOf('\0');
  if (nul >= 0) throw new TextError('this is not text in UTF-8 or UTF-16. Save the file as UTF-8.', lineAt(text, nul));
  return text;
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  if (littleEndian || bigEndian) {
    if (bytes.length % 2 === 1) throw new TextError('this is broken UTF-16. Save the file as UTF-8.', 1);
    return (bigEndian ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
  }
  if (isUtf8(bytes)) return bytes.toString();
  const lines = bytes.toString('latin1').split('\n');
  const line = lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))) + 1;
  throw new TextError('this line is not valid UTF-8. Save the file as UTF-8.', line);
}

/** The name that messages give to the output of kustomize. */
export function kustomized(directory: string): string {
  return `<kustomize ${directory}>`;
}
