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
  /** The line of a field, or of its nearest ancestor that appears in the file. */
  lineOf(path: FieldPath): number | undefined;
}

/** What a diff must hide: `all` for an object of an encrypted file, or the decrypted values that its template had. */
export type ManifestSecrets = 'all' | readonly SecretValue[];

/** By `Manifest.source`, which a plan's changes share. It is no field, because locations are copied into events. */
export const secretsBySource = new WeakMap<SourceLocation, ManifestSecrets>();

/** Creates a problem that points at one of a manifest's fields. */
export function problemAt(manifest: Manifest, path: FieldPath, message: string): Problem {
  return { file: manifest.source.file, line: manifest.lineOf(path), resource: refOf(manifest.object), message };
}

/** An object that comes from no text, so that its errors have no line. */
export function manifestFrom(origin: string, object: KubeObject): Manifest {
  return { object, source: { file: origin }, lineOf: () => undefined };
}
