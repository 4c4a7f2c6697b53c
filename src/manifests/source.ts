import type { Problem } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { SourceLocation } from '../model/manifest.js';
import type { TextError } from '../model/source-text.js';
import type { Document } from '../model/yaml/documents.js';

export interface Origin {
  file: string;
  line: number;
}

/** The text of one input, with LF line endings. */
export interface SourceText {
  file: string;
  text: string;
  /** For a template's output: the source location of each line. */
  origins?: Origin[];
  /** For an object that the library was given: its copy, which takes the place of the text. */
  value?: Json;
}

export function originOf({ file, origins, value }: SourceText, line: number): SourceLocation {
  if (value !== undefined) return { file };
  return origins?.[Math.min(line, origins.length) - 1] ?? { file, line };
}

export function problemIn(source: SourceText, { line, message }: TextError): Problem {
  return { ...originOf(source, line), message };
}

export function addWarnings(notices: Problem[], source: SourceText, { warnings }: Document): void {
  for (const warning of warnings) notices.push(problemIn(source, warning));
}

/** The name that messages give to an item of the library's `manifests`. */
export function inMemorySourceName(index: number): string {
  return `manifests[${index}]`;
}

/** The name that messages give to the output of kustomize. */
export function kustomizeSourceName(directory: string): string {
  return `<kustomize ${directory}>`;
}
