import { setMaxListeners } from 'node:events';
import { onAbort, unlessAborted } from '../model/abort.js';
import { DavitError, messageOf, type Problem, TimeoutError } from '../model/errors.js';
import type { Command, Emit, NoticeEvent, Phase, ResourceResult, ResultEvent, Status } from '../model/events.js';
import { createMasker, type Masker } from '../model/masking.js';
import type { DeployOptions } from '../options/options.js';
import { type Settings, settingsOf } from '../options/settings.js';
import { type Host, SYSTEM } from './host.js';
import { createLedger, type Ledger } from './ledger.js';

/** One run of a command, from its `start` event to its `result`. */
export interface Run {
  command: Command;
  host: Host;
  /** As the caller gave them. */
  options: DeployOptions;
  settings: Settings;
  emit: Emit;
  /** Says each thing once. */
  notice(level: NoticeEvent['level'], what: string | Problem): void;
  ledger: Ledger;
  masker: Masker;
  /** Fires on an interrupt, on `abort`, and when the run is over. */
  signal: AbortSignal;
  abort(reason: Error): void;
  /** Runs before the result is made, however the run ends, last registered first. It may return problems to add. */
  atEnd(cleanup: Cleanup): void;
}

type Cleanup = () => Promise<Problem[]> | Promise<void> | Problem[] | undefined;

/** Stops the later phases. The reason is already in the ledger. */
export class Halted extends DavitError {
  constructor() {
    super([]);
  }
}

/** Runs a command's work, or gives its refusal, and reports how it ended. This is the one place where events leave the engine. */
export async function runCommand(
  command: Command,
  options: DeployOptions,
  work: ((run: Run) => Promise<void>) | DavitError,
  host: Host = SYSTEM,
): Promise<ResultEvent> {
  const startedAt = performance.now();
  const ledger = createLedger();
  const masker = createMasker();
  const controller = new AbortController();
  const { signal } = controller;
  const cleanups: Cleanup[] = [];
  const said = new Set<string>();
  const listenerErrors: unknown[] = [];
  const listening: Promise<unknown>[] = [];
  let over = false;

  const emit: Emit = (event) => {
    if (over) return;
    ledger.hear(event);
    try {
      const returned: unknown = options.onEvent?.(masker.mask(event));
      if (returned instanceof Promise) listening.push(returned.catch((error) => listenerErrors.push(error)));
    } catch (error) {
      listenerErrors.push(error);
    }
  };
  const notice: Run['notice'] = (level, what) => {
    const problem = typeof what === 'string' ? { message: what } : what;
    const key = JSON.stringify(problem);
    if (level === 'debug' || !said.has(key)) emit({ type: 'notice', level, ...problem });
    if (level !== 'debug') said.add(key);
  };

  const interrupted = new Halted();
  setMaxListeners(0, signal);
  const stopListening = options.signal && onAbort(options.signal, () => controller.abort(interrupted));

  emit({ type: 'start', command, context: options.context, namespace: options.namespace });
  let failure: Error | undefined;
  try {
    signal.throwIfAborted();
    if (work instanceof DavitError) throw work;
    const settings = settingsOf(command, options);
    const abort = (reason: Error) => controller.abort(reason);
    // Work that an interrupt overtook may still open something afterwards.
    const atEnd = (cleanup: Cleanup) => void (over ? cleanup() : cleanups.push(cleanup));
    await unlessAborted(
      work({ command, host, options, settings, emit, notice, ledger, masker, signal, abort, atEnd }),
      signal,
    );
  } catch (error) {
    failure = error instanceof Error ? error : new Error(String(error));
    if (!(error instanceof DavitError)) notice('debug', failure.stack ?? failure.message);
  }
  stopListening?.();
  controller.abort(new Halted());

  const errors = problemsOf(failure);
  for (let cleanup = cleanups.pop(); cleanup; cleanup = cleanups.pop()) errors.push(...((await cleanup()) ?? []));

  const resources = ledger.entries();
  const status = failure === interrupted ? 'interrupted' : statusOf(failure, resources);
  const durationMs = Math.round(performance.now() - startedAt);
  const result: ResultEvent = { type: 'result', schemaVersion: 1, status, durationMs, errors, resources };
  emit(result);
  over = true;
  await Promise.all(listening);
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

export function problemsOf(error: unknown): Problem[] {
  if (error === undefined) return [];
  if (error instanceof DavitError) return [...error.problems];
  return [{ message: `Unexpected error: ${messageOf(error)}. This is a bug in davit; DEBUG=1 shows where.` }];
}

function statusOf(failure: Error | undefined, resources: readonly ResourceResult[]): Status {
  if (resources.some(({ action, verdict }) => action === 'failed' || verdict === 'failed')) return 'failure';
  const timedOut = resources.some(({ verdict }) => verdict === 'timed-out');
  if (failure instanceof TimeoutError || (timedOut && (!failure || failure instanceof Halted))) return 'timeout';
  return failure ? 'failure' : 'success';
}
