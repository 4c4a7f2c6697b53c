import type { Problem } from './errors.js';
import { type KubeObject, refOf } from './object.js';
import type { SecretValue } from './secrecy.js';

export interface SourceLocation {
  /** The path as the user gave it, or `<stdin>`. */
  file: string;
  /** Absent for an object that was never text. */
  line?: number;
}

export type FieldPath = readonly (string | number)[];

/** An object that the user declared, with its source location. */
export interface Manifest {
  object: KubeObject;
  source: SourceLocation;
  /** Set if it comes from `--chart`: the directory of the chart that has it. */
  chartPart?: 'templates' | 'crds';
  secrets?: ManifestSecrets;
  /** It has no values, because a preview may not read the key to them. */
  isEncrypted?: boolean;
  /** For a Secret of an EJSON file: its values as the file has them. */
  ciphertext?: Record<string, string>;
  /** The line of a field, or of its nearest ancestor that appears in the file. */
  lineOf(path: FieldPath): number | undefined;
}

/** The secret values that went into an object. A diff hides the fields that hold them. */
export interface ManifestSecrets {
  values: readonly SecretValue[];
  /** Its file was encrypted, so a diff hides every field. */
  isWhole: boolean;
}

/** Creates a problem that points at one of a manifest's fields. */
export function problemAt(manifest: Manifest, path: FieldPath, message: string): Problem {
  return { file: manifest.source.file, line: manifest.lineOf(path), resource: refOf(manifest.object), message };
}

/** An object that comes from no text, so that its errors have no line. */
export function manifestFrom(origin: string, object: KubeObject): Manifest {
  return { object, source: { file: origin }, lineOf: () => undefined };
}
