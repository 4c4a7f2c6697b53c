import { describeRef, type ObjectRef } from './object.js';

/** A problem with the input or the cluster. The message gives the cause and how to fix it. */
export interface Problem {
  message: string;
  file?: string;
  line?: number;
  resource?: ObjectRef;
}

/** A failure that the user can act on. It is shown as its problems, with no stack trace. */
export class DavitError extends Error {
  override name = 'DavitError';
  readonly problems: Problem[];

  constructor(problems: string | Problem[], options?: ErrorOptions) {
    const list = typeof problems === 'string' ? [{ message: problems }] : problems;
    super(list.map(formatProblem).join('\n'), options);
    this.problems = list;
  }
}

/** A wait timed out and nothing failed. The exit code is 70. */
export class TimeoutError extends DavitError {
  override name = 'TimeoutError';
}

/** `manifests/web.yaml:23  Deployment/web: unknown field "spec.replica"` */
export function formatProblem({ file, line, resource, message }: Problem): string {
  const place = file === undefined ? '' : `${formatPlace({ file, line })}  `;
  return `${place}${resource ? `${describeRef(resource)}: ` : ''}${message}`;
}

export function formatPlace({ file, line }: { file: string; line?: number }): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** How the message of each problem begins that `--rollback-on-failure` ran into. */
export const ROLLBACK_FAILED = 'the rollback failed: ';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Its message without the full stop, to be quoted within a sentence. */
export function clauseOf(error: unknown): string {
  return messageOf(error).replace(/\.$/, '');
}

export function problemsOf(error: unknown): Problem[] {
  if (error instanceof DavitError) return [...error.problems];
  return [{ message: `Unexpected error: ${messageOf(error)}. This is a bug in davit; DEBUG=1 shows where.` }];
}
