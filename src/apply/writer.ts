import type { Write, Written } from '../model/write.js';

export interface WriterOptions {
  engine: 'native' | 'kubectl';
  /** `davit` if left out. */
  fieldManager?: string;
  forceConflicts?: boolean;
  /** Previews are to be shown, so under the kubectl engine they have to be kubectl's own, with its faults. */
  exactPreviews?: boolean;
  /** How long a replace-force may wait for the old object to go. */
  timeoutMs: number;
  /** Passed on to kubectl. */
  kubeconfig?: string;
  /** Once it fires, no further write is sent. */
  signal: AbortSignal;
}

/** Brings single objects to their declared state. Calls may overlap. */
export interface Writer {
  /** What `write` would do, by the server's dry run. Makes no request for an object that plainly needs no change. */
  preview(write: Write): Promise<Written>;
  /** Sends nothing if the object needs no change. After a conflict or a lost answer it reads again and recomputes. */
  write(write: Write): Promise<Written>;
}
