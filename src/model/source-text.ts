import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** An error at a line of a text. The message never quotes the text, which may contain a secret. */
export class TextError extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

export function countNewlines(text: string, start = 0, end = text.length): number {
  let found = 0;
  for (let at = text.indexOf('\n', start); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) found++;
  return found;
}

export function lineAt(text: string, offset: number): number {
  return countNewlines(text, 0, offset) + 1;
}

/** Decodes UTF-8, or UTF-16 with a byte order mark, and converts line endings to LF. Throws a TextError. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes)
    // Files joined by `cat` keep their byte order marks.
    .replace(/^\uFEFF+/gm, '')
    .replace(/\r+\n|\r/g, '\n');
  // The decoder turns invalid bytes into U+FFFD, which would silently corrupt a password.
  const invalid = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (invalid < 0) return text;
  throw new TextError('this line is not valid UTF-8 text. Save the file as UTF-8.', lineAt(text, invalid));
}
