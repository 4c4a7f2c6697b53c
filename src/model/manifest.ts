import type { Problem } from './errors.js';
import { type KubeObject, refOf } from './object.js';

export interface SourceLocation {
  /** The path as the user gave it, or `<stdin>`. */
  file: string;
  line: number;
}

export type FieldPath = readonly (string | number)[];

/** An object that the user declared, and where. */
export interface Manifest {
  object: KubeObject;
  source: SourceLocation;
  /** The line of a field, or of its nearest ancestor that is written out. */
  lineOf(path: FieldPath): number;
}

/** A problem with a manifest, placed at one of its fields. */
export function problemAt(manifest: Manifest, path: FieldPath, message: string): Problem {
  return { file: manifest.source.file, line: manifest.lineOf(path), resource: refOf(manifest.object), message };
}
