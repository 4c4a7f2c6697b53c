import { realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import type { InputOptions } from './options.js';
import { STDIN } from './sources.js';
import { kustomized } from './text.js';

/** davit runs these itself, and so knows that nothing went wrong. */
const MAY_BE_BLANK = /\.(erb|ejs)$/i;

/** What was named as input but gave nothing. Beside other input, only this shows that a step before davit failed. */
export interface Blanks {
  pipes: string[];
  /** Files and directories, which may well be empty on purpose. */
  paths: string[];
}

/** `fruitful` holds the files that gave an object or a secret. */
export function findBlanks({ filenames = [], kustomize = [] }: InputOptions, fruitful: ReadonlySet<string>): Blanks {
  const blanks: Blanks = { pipes: [], paths: kustomize.filter((directory) => !fruitful.has(kustomized(directory))) };
  const unseen = filenames
    .map((path) => (path === '-' ? STDIN : path))
    .filter((path) => !fruitful.has(path) && !MAY_BE_BLANK.test(path));
  // A file that is reached twice is read under its first name alone.
  const files = unseen.length > 0 ? [...fruitful].flatMap((file) => [resolve(file), real(file)]) : [];
  for (const path of unseen) {
    const stats = path === STDIN ? undefined : statSync(path, { throwIfNoEntry: false });
    const roots = [resolve(path), real(path)];
    if (!stats?.isFile() && !stats?.isDirectory()) blanks.pipes.push(path);
    else if (!files.some((file) => roots.some((root) => file === root || file.startsWith(root + sep))))
      blanks.paths.push(path);
  }
  return blanks;
}

function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
