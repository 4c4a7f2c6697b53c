import type { Problem } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { SourceLocation } from '../model/manifest.js';
import type { SecretValue } from '../model/secrecy.js';
import type { TextError } from '../model/source-text.js';
import { type Document, readDocuments } from '../model/yaml/documents.js';
import { HELM_DIALECT } from '../model/yaml/values.js';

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
  /** Helm rendered it from the file, so its lines are not those of the file. */
  isRendered?: boolean;
  /** For a decrypted file: its documents, which have the lines of the encrypted text. */
  documents?: Document[];
  /** The decrypted values that the text may hold. They are masked, and a diff hides the fields that hold them. */
  secrets?: readonly SecretValue[];
}

export function documentsOf({ text, value, documents, isRendered }: SourceText): Iterable<Document | TextError> {
  if (value !== undefined) return [{ value, warnings: [], lineOf: () => 1 }];
  return documents ?? readDocuments(text, isRendered ? HELM_DIALECT : undefined);
}

export function originOf({ file, origins, value, isRendered }: SourceText, line: number): SourceLocation {
  if (value !== undefined || isRendered) return { file };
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
