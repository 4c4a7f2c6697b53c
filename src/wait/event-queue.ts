// A pod's status can hold the values of its Secrets, as when the kubelet quotes an expanded command. So an event that
// quotes a pod waits until those Secrets are known to the masker, and later events wait behind it.

import { unlessAborted } from '../model/abort.js';
import type { Emit } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import type { WaiterOptions } from './waiter.js';

/** A cluster that has stopped answering must not hold up the evidence for a failure for longer than this. */
const EVIDENCE_TIMEOUT_MS = 5000;

export const WITHHELD = "the details are withheld, because the pod's Secrets could not be read in order to mask them";

type WaitEvent = Parameters<Emit>[0];

export interface EventQueue {
  emit: Emit;
  /** Emits an event whose message may quote the status or events of these pods. */
  emitQuoting(event: WaitEvent & { message: string }, pods: KubeObject[]): void;
  /** Resolves false if the pods' Secrets could not be read in time, so that no text of theirs may be shown. */
  learnSecrets(pods: KubeObject[]): Promise<boolean>;
  /** Resolves once every event so far has been emitted. */
  flush(): Promise<void>;
}

export function createEventQueue({ emit, readSecretsOf }: WaiterOptions, signal: AbortSignal): EventQueue {
  let queued = 0;
  let last = Promise.resolve();

  async function learnSecrets(pods: KubeObject[]): Promise<boolean> {
    if (pods.length === 0) return true;
    const learning = () => Promise.all(pods.map((pod) => readSecretsOf(pod)));
    return (await withEvidenceTimeout(signal, learning)) !== undefined;
  }

  function enqueue(event: WaitEvent | Promise<WaitEvent>) {
    queued++;
    last = last.then(async () => {
      const next = await event;
      queued--;
      emit(next);
    });
    // An error from `emit` is reported by `flush`.
    last.catch(() => {});
  }

  const emitInOrder: Emit = (event) => (queued > 0 ? enqueue(event) : emit(event));

  return {
    emit: emitInOrder,
    emitQuoting(event, pods) {
      if (pods.length === 0) emitInOrder(event);
      else enqueue(learnSecrets(pods).then((isMasked) => (isMasked ? event : { ...event, message: WITHHELD })));
    },
    learnSecrets,
    flush: () => last,
  };
}

/** Undefined if the work fails, takes too long or is interrupted. */
export async function withEvidenceTimeout<T>(
  interrupt: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), EVIDENCE_TIMEOUT_MS);
  const signal = AbortSignal.any([interrupt, timeout.signal]);
  try {
    return await unlessAborted(work(signal), signal);
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
