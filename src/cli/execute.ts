import { setMaxListeners } from 'node:events';
import type { ChosenTargets } from '../commands/targets/load.js';
import type { DavitEvent, ResultEvent } from '../model/events.js';
import type { TargetsEvent } from '../model/targets.js';
import type { ConnectionOptions } from '../options/options.js';
import { createReporter, type ReporterOptions } from '../report/create-reporter.js';
import type { Reporter } from '../report/reporter.js';
import type { Invocation } from './invocation.js';
import { optimizeLater } from './node-20.js';

const EXIT_CODES = { success: 0, failure: 1, timeout: 70 };
const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

type Hooks = Pick<ConnectionOptions, 'onEvent' | 'signal'>;

/** Starts the engine's command. With targets, it is called once for each, with its name. */
export type Start<Options> = (
  options: Options & Hooks,
  host?: ChosenTargets<Options>['host'],
  target?: string,
) => Promise<ResultEvent>;

interface OutputFlags {
  output?: 'text' | 'json' | 'markdown';
  verboseLogPrefix?: boolean;
}

interface Manner {
  /** Prints the command's data as text. JSON output takes its place. */
  printer?(): Reporter;
  /** Where the printer writes, if not to stdout. */
  dataStream?: NodeJS.WriteStream;
  quiet?: boolean;
  /** It writes nothing, so its targets need not take turns. */
  readOnly?: boolean;
}

/** Runs an engine command: reports its events, handles the signals that stop it, and sets the exit code. */
export async function execute<Options extends OutputFlags>(
  { chosen, ...flags }: Invocation<Options>,
  start: Start<Options>,
  { printer, dataStream = process.stdout, quiet, readOnly }: Manner = {},
): Promise<ResultEvent> {
  const { stdout, stderr, env } = process;
  const { output = 'text', verboseLogPrefix: verbosePrefix = false } = flags;
  const settings: ReporterOptions = { output, verbosePrefix, quiet, stdout, stderr, env };
  const text = output === 'text' ? printer : undefined;
  const markdown =
    output === 'markdown'
      ? (await import('../report/markdown/markdown.js')).markdownReporter(
          stdout,
          env,
          chosen?.waves.flat().map(({ name }) => name) ?? [],
        )
      : undefined;
  if (!chosen) {
    return report<DavitEvent>(await createReporter(settings), markdown ?? text?.(), (hooks) =>
      start({ ...(flags as Options), ...hooks }),
    );
  }

  const [{ runWaves }, { createTargetsReporter }, { printerPerTarget }] = await Promise.all([
    import('../commands/targets/waves.js'),
    import('../report/targets/create.js'),
    import('../report/targets/printer.js'),
  ]);
  const targets = chosen.waves.flat();
  const waves = readOnly ? [targets] : chosen.waves;
  const data = markdown ?? (text && printerPerTarget(text, dataStream, env, targets));
  return report<TargetsEvent>(await createTargetsReporter(settings, waves), data, ({ signal, onEvent }) =>
    runWaves(waves, {
      writes: !readOnly,
      signal,
      onEvent,
      start: ({ name, options }, { turn, ...hooks }) =>
        start({ ...options, ...hooks, signal }, { ...chosen.host, turn }, name),
    }),
  );
}

async function report<Event>(
  reporter: Reporter<Event>,
  data: Reporter<Event> | undefined,
  command: (hooks: { signal: AbortSignal; onEvent(event: Event): void }) => Promise<ResultEvent>,
): Promise<ResultEvent> {
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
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
    const onEvent = (event: Event) => {
      // The data comes first, so that an error is the last thing on the screen.
      data?.report(event);
      reporter.report(event);
    };
    const [result] = await Promise.all([command({ signal: interrupt.signal, onEvent }), optimizeLater()]);
    process.exitCode = result.status === 'interrupted' ? signalExitCode : EXIT_CODES[result.status];
    return result;
  } finally {
    await reporter.close();
    await data?.close();
  }
}
