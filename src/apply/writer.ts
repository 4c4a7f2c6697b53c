import type { Operation, Write, Written } from '../model/write.js';

export interface WriterOptions {
  engine: 'native' | 'kubectl';
  /** Defaults to `davit`. */
  fieldManager?: string;
  forceConflicts?: boolean;
  /** False under `--no-dry-run`. */
  serverValidation?: boolean;
  /** Previews will be shown to the user, so with the kubectl engine they have to come from kubectl itself. */
  exactPreviews?: boolean;
  /** How long a replace-force waits for the old object to be deleted. */
  timeoutMs: number;
  /** Passed on to kubectl. */
  kubeconfig?: string;
  /** Once it fires, no further write is sent. */
  signal: AbortSignal;
  /** Deletes the live object of a replace-force. The Writer never sends a delete itself. */
  deleteLive(write: Write): Promise<void>;
}

/** The one path by which objects are written. Calls may overlap. */
export interface Writer {
  /** What `write` would do, according to a dry run. Makes no request for an object that is known to be unchanged. */
  preview(write: Write): Promise<Written>;
  /** Sends nothing if the object needs no change. After a conflict or a lost response, it reads the object again. */
  write(operation: Operation): Promise<Written>;
}
