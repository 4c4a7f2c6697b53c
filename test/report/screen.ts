import { createReporter } from '../../src/report/create-reporter.js';
import { afterTest } from '../support/cleanup.js';
import { Terminal } from '../support/emulator.js';
import { until } from '../support/until.js';
import { collector } from './runs.js';

export const numbered = (amount, make) => Array.from({ length: amount }, (_, i) => make(i));

/** The task list in an emulated terminal. `text()` is the scrollback and the screen, with every time made `T`. */
export async function terminal(columns = 80, rows = 24, create = createReporter) {
  const emulator = new Terminal({
    cols: columns,
    rows,
    scrollback: 5000,
    convertEol: true,
    allowProposedApi: true,
  });
  const stderr = collector({ isTTY: true, columns, rows });
  const reporter = await create({ output: 'text', verbosePrefix: false, env: {}, stdout: collector(), stderr });
  afterTest(() => reporter.close());
  let shown = 0;

  async function text() {
    const fresh = stderr.text.slice(shown);
    shown += fresh.length;
    await new Promise((resolve) => emulator.write(fresh, resolve));
    const buffer = emulator.buffer.active;
    const lines = numbered(buffer.length, (i) => buffer.getLine(i).translateToString(true).trimEnd());
    return lines
      .join('\n')
      .replace(/ +[\d.]+s\b/g, ' T')
      .replace(/[⠀-⣿]/g, '*')
      .trimEnd();
  }

  return {
    text,
    stderr,
    close: reporter.close,
    report: (...events) => void events.flat().map(reporter.report),
    shows: (pattern) => until(async () => pattern.test(await text()) && text(), 20_000),
    async resize(columns, rows) {
      await text();
      emulator.resize(columns, rows);
      Object.assign(stderr, { columns, rows });
    },
  };
}
