import { StringDecoder } from 'node:string_decoder';

export interface LineSplitter {
  /** The lines that this chunk completes. */
  push(chunk: Buffer): string[];
  /** The text after the last line break. */
  rest(): string;
}

/** Keeps only the first `most` characters of each line. */
export function splitLines(most = Number.POSITIVE_INFINITY): LineSplitter {
  const decoder = new StringDecoder('utf8');
  let pending = '';
  return {
    push(chunk) {
      const lines = decoder.write(chunk).split('\n');
      lines[0] = pending.length < most ? pending + lines[0] : pending;
      const kept = lines.map((line) => (line.length > most ? line.slice(0, most) : line));
      pending = kept.pop() ?? '';
      return kept;
    },
    rest: () => pending,
  };
}
