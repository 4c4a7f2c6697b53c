export interface Sink {
  write(text: string): void;
  /** Calls `print`, and writes the heading first if that writes anything. */
  under(heading: () => string, print: () => void): void;
  /** Resolves when all output has been flushed, or the stream has broken. */
  flushed(): Promise<void>;
}

const sinks = new WeakMap<NodeJS.WritableStream, Sink>();

/** Wraps a stream and ignores its errors, because a deploy must survive `| head`. A stream has only one sink. */
export function createSink(stream: NodeJS.WritableStream): Sink {
  const existing = sinks.get(stream);
  if (existing) return existing;
  let broken = false;
  let pendingHeading: (() => string) | undefined;
  stream.on('error', () => {
    broken = true;
  });
  const sink: Sink = {
    write(text) {
      if (broken || !text) return;
      stream.write((pendingHeading?.() ?? '') + text);
      pendingHeading = undefined;
    },
    under(heading, print) {
      pendingHeading = heading;
      print();
      pendingHeading = undefined;
    },
    flushed: () => new Promise((resolve) => (broken ? resolve() : stream.write('', () => resolve()))),
  };
  sinks.set(stream, sink);
  return sink;
}
