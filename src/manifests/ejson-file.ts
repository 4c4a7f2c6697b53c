import type { FieldPath } from '../model/manifest.js';

/** A file of secrets whose shape is right, still encrypted. */
export interface EjsonFile {
  file: string;
  publicKey: string;
  secrets: { name: string; type: string; data: Record<string, string> }[];
  lineOf(path: FieldPath): number;
}
