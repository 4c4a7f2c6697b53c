import type { Problem } from '../model/errors.js';
import type { TextError } from '../model/source-text.js';

export interface Place {
  file: string;
  line: number;
}

/** The text of one input, with LF line ends. */
export interface SourceText {
  file: string;
  text: string;
  /** For a template's output: where each of its lines was written. */
  origins?: Place[];
}

export function placeOf({ file, origins }: SourceText, line: number): Place {
  return origins?.[Math.min(line, origins.length) - 1] ?? { file, line };
}

export function problemIn(source: SourceText, { line, message }: TextError): Problem {
  return { ...placeOf(source, line), message };
}

/** The name that messages give to the output of kustomize. */
export function kustomized(directory: string): string {
  return `<kustomize ${directory}>`;
}
