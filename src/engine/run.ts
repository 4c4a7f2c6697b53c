import { setMaxListeners } from 'node:events';
import { onAbort, unlessAborted } from '../model/abort.js';
import { isDiff } from '../model/commands.js';
import { DavitError, type Problem, problemsOf, TimeoutError } from '../model/errors.js';
import type { Command, Emit, NoticeEvent, Phase, ResultEvent } from '../model/events.js';
import { createMasker, type Masker } from '../model/masking.js';
import { type RunOptions, type Settings, settingsOf } from '../options/settings.js';
import { commitOf } from './ci.js';
import { type Host, SYSTEM } from './host.js';
import { createJournal, type Journal, type StopCause } from './journal.js';
import { resultOf } from './result.js';

/** One run of a command, from its `start` event to its `result`. */
export interface Run {
  command: Command;
  host: Host;
  /** The options as the caller gave them, without defaults. */
  options: RunOptions;
  settings: Settings;
  /** It shows its plan, and writes nothing. */
  isPreview: boolean;
  emit: Emit;
  /** Emits a notice, unless the same one has been emitted before. */
  notice(level: NoticeEvent['level'], what: string | Problem): void;
  journal: Journal;
  masker: Masker;
  /** Fires on an interrupt, on `abort`, and when the run is over. */
  signal: AbortSignal;
  abort(reason: Error): void;
  /** Registers a cleanup that runs before the result, however the run ends. The last one registered runs first. */
  atEnd(cleanup: () => Promise<void> | void): void;
  /** Registers a callback for a run that does not succeed. It is called before the first cleanup. */
  onStopped(callback: () => void): void;
}

/** Stops the later stages. It adds no problems to the result, because its causes are already in the journal. */
export class Halted extends DavitError {
  /** `undecided` are the objects whose waits were cut short by the causes. */
  constructor(
    readonly causes: readonly Problem[] = [],
    readonly undecided: readonly Problem[] = [],
  ) {
    super([]);
  }
}

/**
 * Runs a command's work, or reports the error that was given in its place, and emits the result.
 * This is the one place where events leave the engine, so secrets are masked here.
 */
export async function runCommand(
  command: Command,
  options: RunOptions,
  work: ((run: Run) => Promise<void>) | DavitError,
  host: Host = SYSTEM,
): Promise<ResultEvent> {
  const startedAt = performance.now();
  const journal = createJournal();
  const masker = createMasker();
  const controller = new AbortController();
  const { signal } = controller;
  const cleanups: Parameters<Run['atEnd']>[0][] = [];
  const stopCallbacks: (() => void)[] = [];
  const noticed = new Set<string>();
  const listenerErrors: unknown[] = [];
  const listenerResults: Promise<unknown>[] = [];
  let isOver = false;

  const emit: Emit = (event) => {
    if (isOver) return;
    if (event.type === 'action' || event.type === 'change' || event.type === 'verdict' || event.type === 'canary')
      journal.append(event);
    try {
      const returned: unknown = options.onEvent?.(masker.mask(event));
      if (returned instanceof Promise) listenerResults.push(returned.catch((error) => listenerErrors.push(error)));
    } catch (error) {
      listenerErrors.push(error);
    }
  };
  const notice: Run['notice'] = (level, what) => {
    const problem = typeof what === 'string' ? { message: what } : what;
    const key = JSON.stringify(problem);
    if (level === 'debug' || !noticed.has(key)) emit({ type: 'notice', level, ...problem });
    if (level !== 'debug') noticed.add(key);
  };

  const interrupt = new Halted();
  setMaxListeners(0, signal);
  const stopListening = options.signal && onAbort(options.signal, () => controller.abort(interrupt));

  const { context, namespace, dryRun } = options;
  emit({ type: 'start', command, context, namespace, ...(dryRun && { dryRun }) });
  try {
    signal.throwIfAborted();
    if (work instanceof DavitError) throw work;
    const settings = settingsOf(command, options);
    masker.addNames([settings.namespace]);
    const abort = (reason: Error) => controller.abort(reason);
    // After an interrupt, work that was still in flight may open something that has to be closed.
    const atEnd: Run['atEnd'] = (cleanup) => void (isOver ? cleanup() : cleanups.push(cleanup));
    const onStopped: Run['onStopped'] = (callback) => void stopCallbacks.push(callback);
    const given = { command, host, options, settings, isPreview: isDiff(command) || dryRun === true };
    await unlessAborted(work({ ...given, emit, notice, journal, masker, signal, abort, atEnd, onStopped }), signal);
  } catch (error) {
    if (error instanceof Error && !(error instanceof DavitError)) notice('debug', error.stack ?? error.message);
    const cause = error === interrupt ? 'interrupted' : causeOf(error);
    journal.append({ type: 'stopped', cause, problems: problemsOf(error) });
    for (const callback of stopCallbacks) callback();
  }
  stopListening?.();
  controller.abort(new Halted());
  for (let cleanup = cleanups.pop(); cleanup; cleanup = cleanups.pop()) await cleanup();

  const { status, ...outcome } = resultOf(journal.entries);
  const durationMs = Math.round(performance.now() - startedAt);
  const commit = commitOf(command, options, host.env);
  const result: ResultEvent = {
    type: 'result',
    schemaVersion: 1,
    status,
    durationMs,
    ...(dryRun && { dryRun }),
    ...(commit && { commit }),
    ...outcome,
  };
  emit(result);
  isOver = true;
  await Promise.all(listenerResults);
  if (listenerErrors.length > 0) throw listenerErrors[0];
  return masker.mask(result);
}

export async function inPhase<T>({ emit }: Run, phase: Phase, work: () => Promise<T>): Promise<T> {
  emit({ type: 'phase', phase, state: 'started' });
  try {
    const value = await work();
    emit({ type: 'phase', phase, state: 'succeeded' });
    return value;
  } catch (error) {
    emit({ type: 'phase', phase, state: 'failed' });
    throw error;
  }
}

/** The phase `validate` of a command that takes no lock. Among several targets, it is repeated in this one's turn. */
export async function validateInTurn<T>(run: Run, prepare: () => Promise<T>): Promise<T> {
  const { turn } = run.host;
  if (turn) {
    await inPhase(run, 'validate', prepare);
    await turn.wait();
  }
  return inPhase(run, 'validate', prepare);
}

function causeOf(error: unknown): StopCause {
  if (error instanceof Halted) return 'halted';
  return error instanceof TimeoutError ? 'timeout' : 'error';
}
