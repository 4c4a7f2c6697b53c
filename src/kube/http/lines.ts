import { StringDecoder } from 'node:string_decoder';

export interface LineSplitter {
  /** The lines that this chunk completes. */
  push(chunk: Buffer): string[];
  /** The text after the last line break. */
  rest(): string;
}

export function splitLines(): LineSplitter {
  const decoder = new StringDecoder('utf8');
  let pending = '';
  return {
    push(chunk) {
      const lines = decoder.write(chunk).split('\n');
      lines[0] = pending + lines[0];
      pending = lines.pop() ?? '';
      return lines;
    },
    rest: () => pending,
  };
}
