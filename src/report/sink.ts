export interface Sink {
  write(text: string): void;
  /** Resolves when all output has been flushed, or the stream has broken. */
  flushed(): Promise<void>;
}

/** Wraps a stream and ignores its errors, because a deploy must survive `| head`. */
export function createSink(stream: NodeJS.WritableStream): Sink {
  let broken = false;
  stream.on('error', () => {
    broken = true;
  });
  return {
    write(text) {
      if (!broken) stream.write(text);
    },
    flushed: () => new Promise((resolve) => (broken ? resolve() : stream.write('', () => resolve()))),
  };
}
