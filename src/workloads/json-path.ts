import { type JsonValue, query } from 'jsonpath-rfc9535';
import type { KubeObject } from '../model/object.js';

const QUOTED_OR_LAX = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\.|\.(?=\[)|\.(\w+(?:-\w+)+)/g;

/** Ruby's JSONPath, which krane's users wrote for, also takes a missing `$`, dashes in a name, and `.[0]`. */
function standardize(path: string): string {
  const rooted = path.startsWith('$') ? path : `$.${path.replace(/^\./, '')}`;
  return rooted.replace(QUOTED_OR_LAX, (token, dashed) => (dashed ? `['${dashed}']` : token === '.' ? '' : token));
}

export function isJsonPath(path: string): boolean {
  try {
    query({}, standardize(path));
    return true;
  } catch {
    return false;
  }
}

/** Each match as text, or undefined for one that is not a scalar. */
export function textsAt(object: KubeObject, path: string): (string | undefined)[] {
  return query(object as JsonValue, standardize(path)).map((found) =>
    typeof found === 'object' ? undefined : String(found),
  );
}
