import type { Sink } from '../sink.js';

const ERASE_DOWN = '\r\x1b[J';
const HIDE_CURSOR = '\x1b[?25l';
const SHOW_CURSOR = '\x1b[?25h';
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/** These signals stop the process without an `exit` event. The command handles SIGINT and SIGTERM. */
const SIGNALS = process.platform === 'win32' ? [] : (['SIGQUIT', 'SIGTSTP'] as const);

/**
 * A terminal with permanent rows and, below them, a frame that is redrawn. The cursor stays at the top of the frame, so
 * erasing does not depend on a row count, which a resize would invalidate.
 */
export class Screen {
  #pending: string[] = [];
  #frame: string[] = [];
  #cursorHidden = false;
  readonly #stream: NodeJS.WriteStream;
  readonly #sink: Sink;

  constructor(stream: NodeJS.WriteStream, sink: Sink) {
    this.#stream = stream;
    this.#sink = sink;
  }

  /** The space available for a frame. A terminal that does not know its size reports zero. */
  get size(): { width: number; height: number } {
    return { width: (this.#stream.columns || 80) - 1, height: Math.max(1, (this.#stream.rows || 24) - 1) };
  }

  /** Adds a row to the scrollback, at the next `draw`. */
  print(row: string): void {
    this.#pending.push(`${row}\n`);
  }

  draw(frame: string[], { hideCursor = false } = {}): void {
    const same = frame.length === this.#frame.length && frame.every((row, i) => row === this.#frame[i]);
    if (same && this.#pending.length === 0 && hideCursor === this.#cursorHidden) return;
    const erase = this.#frame.length > 0 ? ERASE_DOWN : '';
    const back = frame.length > 1 ? `\r\x1b[${frame.length - 1}A` : '\r';
    // Without wrapping, a row of wide characters is clipped and still takes one row.
    const rows = frame.length > 0 ? WRAP_OFF + frame.join('\n') + WRAP_ON + back : '';
    this.#sink.write(this.#setCursor(hideCursor) + erase + this.#pending.join('') + rows);
    this.#pending = [];
    this.#frame = frame;
  }

  readonly clear = (): void => this.draw([]);

  readonly #clearAndRaise = (signal: NodeJS.Signals): void => {
    this.clear();
    process.kill(process.pid, signal);
  };

  #setCursor(hidden: boolean): string {
    if (hidden === this.#cursorHidden) return '';
    this.#cursorHidden = hidden;
    for (const signal of SIGNALS) process[hidden ? 'on' : 'off'](signal, this.#clearAndRaise);
    return hidden ? HIDE_CURSOR : SHOW_CURSOR;
  }
}
