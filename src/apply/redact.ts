// The server's errors quote what it rejects, which may be a whole patch with a Secret's values.
import { ApiError, LostAnswerError } from '../kube/errors.js';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const PATCH = new RegExp(
  String.raw`(?:(?: ?"" is invalid: )?patch: )?Invalid value: (?="(?:map\[|\{|\[))${QUOTED}: `,
  'g',
);
const KUBECTL_PATCH = /error when applying patch:\n.*\nto:\n.*\n.*\nfor: "[^"]*": /g;
const KUBECTL_INPUTS = /creating patch with:\noriginal:\n.*?\nfor: /gs;
const ILL_TYPED_VALUE = /, got &.*/g;
const COMPOSITE = /Invalid value: [\w.&*[\]]*[{[]/g;
const TOKEN = new RegExp(`${QUOTED}|[{}[\\]]`, 'g');
/** A short value, such as a selector, is kept because it helps to understand the error. */
const LONGEST_KEPT = 120;

export function redactApiError(message: string): string {
  let rest = message
    .replace(KUBECTL_PATCH, '')
    .replace(KUBECTL_INPUTS, '')
    .replace(PATCH, '')
    .replace(ILL_TYPED_VALUE, '');
  let kept = '';
  for (let start = rest.search(COMPOSITE); start >= 0; start = rest.search(COMPOSITE)) {
    const end = endOfComposite(rest, start);
    kept += end - start > LONGEST_KEPT ? `${rest.slice(0, start)}Invalid value` : rest.slice(0, end);
    rest = rest.slice(end);
  }
  return kept + rest;
}

function endOfComposite(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    const end = start + index + token.length;
    // A Go type has brackets of its own: `[]core.EnvVar{...}`.
    if (depth === 0 && !/^[\w*[{]/.test(text.slice(end, end + 1))) return end;
  }
  return text.length;
}

export function rethrowRedacted(error: unknown): never {
  if (error instanceof LostAnswerError) throw new LostAnswerError(redactApiError(error.message));
  if (!(error instanceof ApiError)) throw error;
  const causes = error.causes.map((cause) => ({ ...cause, message: cause.message && redactApiError(cause.message) }));
  throw new ApiError(error.status, error.reason, redactApiError(error.message), causes);
}
