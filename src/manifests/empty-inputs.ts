import { realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import type { InputOptions } from './options.js';
import { inMemorySourceName, kustomizeSourceName } from './source.js';
import { STDIN } from './sources.js';

/** Templates may render to nothing. davit runs them itself, so it knows that they did not fail. */
const MAY_BE_EMPTY = /\.(erb|ejs)$/i;

/** Inputs that produced no objects. When other inputs did, this is the only sign that an earlier CI step failed. */
export interface EmptyInputs {
  pipes: string[];
  inMemory: string[];
  /** Files and directories, which may be empty on purpose. */
  paths: string[];
}

/** `nonEmpty` contains the files that produced an object or a secret. */
export function findEmptyInputs(
  { filenames = [], kustomize = [], manifests = [] }: InputOptions,
  nonEmpty: ReadonlySet<string>,
): EmptyInputs {
  const empty: EmptyInputs = {
    pipes: [],
    inMemory: manifests.map((_, index) => inMemorySourceName(index)).filter((name) => !nonEmpty.has(name)),
    paths: kustomize.filter((directory) => !nonEmpty.has(kustomizeSourceName(directory))),
  };
  const unseen = filenames
    .map((path) => (path === '-' ? STDIN : path))
    .filter((path) => !nonEmpty.has(path) && !MAY_BE_EMPTY.test(path));
  // A file that is reached by two paths is read only under the first.
  const files = unseen.length > 0 ? [...nonEmpty].flatMap((file) => [resolve(file), real(file)]) : [];
  for (const path of unseen) {
    const stats = path === STDIN ? undefined : statSync(path, { throwIfNoEntry: false });
    const roots = [resolve(path), real(path)];
    if (!stats?.isFile() && !stats?.isDirectory()) empty.pipes.push(path);
    else if (!files.some((file) => roots.some((root) => file === root || file.startsWith(root + sep))))
      empty.paths.push(path);
  }
  return empty;
}

function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
