import type { ResultEvent } from '../model/events.js';
import type { GENERAL } from '../options/deploy-schema.js';
import type { ConnectionOptions } from '../options/options.js';
import type { ValuesOf } from '../options/spec.js';
import { createReporter } from '../report/create-reporter.js';
import type { Reporter } from '../report/reporter.js';

const EXIT_CODES = { success: 0, failure: 1, timeout: 70 };
const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

export type Hooks = Pick<ConnectionOptions, 'onEvent' | 'signal'>;

interface Output {
  /** Prints the command's data as text. JSON output takes its place. */
  printer?: Reporter;
  quiet?: boolean;
}

/** Runs an engine command: reports its events, handles the signals that stop it, and sets the exit code. */
export async function execute(
  { output = 'text', verboseLogPrefix = false }: ValuesOf<typeof GENERAL>,
  command: (hooks: Hooks) => Promise<ResultEvent>,
  { printer, quiet }: Output = {},
): Promise<ResultEvent> {
  const { stdout, stderr, env } = process;
  const reporter = await createReporter({ output, verbosePrefix: verboseLogPrefix, quiet, stdout, stderr, env });
  const data = output === 'json' ? undefined : printer;
  const interrupt = new AbortController();
  let signalExitCode = 0;
  for (const [name, code] of Object.entries(SIGNAL_EXIT_CODES)) {
    process.on(name, () => {
      signalExitCode ||= code;
      interrupt.abort();
      // The engine's cleanup has a timeout, but flushing output to a stalled reader does not.
      setTimeout(() => process.exit(signalExitCode), 1800).unref();
    });
  }

  try {
    const onEvent: Hooks['onEvent'] = (event) => {
      // The data comes first, so that an error is the last thing on the screen.
      data?.report(event);
      reporter.report(event);
    };
    const result = await command({ signal: interrupt.signal, onEvent });
    process.exitCode = result.status === 'interrupted' ? signalExitCode : EXIT_CODES[result.status];
    return result;
  } finally {
    await reporter.close();
    await data?.close();
  }
}
