export interface Sink {
  write(text: string): void;
  /** Resolves once all that was written has left the process, or never can. */
  flushed(): Promise<void>;
}

/** A stream whose reader may go away: a deploy has to outlive `| head`. */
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
