import { closeSync, openSync, readdirSync, readSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, type Problem } from '../model/errors.js';
import { TextError } from '../model/source-text.js';
import type { Findings, InputOptions } from './options.js';

const MANIFEST = /\.(json|ya?ml(\.erb|\.ejs)?)$/;
const KUSTOMIZATION = /^(kustomization\.ya?ml|Kustomization)$/;
const SOPS_CONFIG = /^\.sops\.ya?ml$/;
const PRUNE_WARNING = 'If it was deployed before, its objects count as removed.';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or directory. Check the path, and the target if it is a link.',
  ENOTDIR: 'no such file or directory. Check the path.',
  EACCES: 'permission denied. Make it readable.',
  EISDIR: 'this is a directory. Name a file.',
  ELOOP: 'this symbolic link is a loop.',
};

export function fileProblem(file: string, error: unknown): Problem {
  if (error instanceof TextError) return { file, line: error.line, message: error.message };
  return { file, message: CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error) };
}

/**
 * Lists the input files in order, without duplicates. `-` means standard input. The calls are synchronous because that
 * is several times faster for small local files.
 */
export function findFiles({ filenames = [], recursive }: InputOptions, { problems, notices }: Findings): string[] {
  const files = new Map<string, string>();
  const directories = new Set<string>();
  const ignored = new Map<string, Problem>();

  function attempt(path: string, step: () => void): void {
    try {
      step();
    } catch (error) {
      problems.push(fileProblem(path, error));
    }
  }

  function add(path: string, stats: Stats): void {
    // A pipe, as from `<(helm template)`, has no real path.
    const identity = stats.isFile() ? realpathSync.native(path) : path;
    if (files.has(identity)) return;
    files.set(identity, path);
    if (KUSTOMIZATION.test(basename(path))) {
      files.delete(identity);
      problems.push({ file: path, message: 'this is a kustomization. Pass its directory with -k instead of -f.' });
    }
  }

  function walk(directory: string): void {
    const identity = realpathSync.native(directory);
    if (directories.has(identity)) return;
    directories.add(identity);
    for (const name of readdirSync(directory).sort()) {
      const path = join(directory, name);
      const wanted = MANIFEST.test(name) || name === 'secrets.ejson';
      // Ignore editor lock files, macOS resource forks, and the `..data` directories of a mounted volume.
      if (/^\.[#_.]/.test(name) || SOPS_CONFIG.test(name)) continue;
      attempt(path, () => {
        const stats = statSync(path, { throwIfNoEntry: wanted });
        if (stats?.isDirectory()) enter(path, name);
        else if (stats?.isFile() && wanted) add(path, stats);
        else if (stats?.isFile() && looksLikeManifest(path)) {
          ignore(
            path,
            'this looks like a manifest, but is not read because of its name. Rename it, or pass it with -f.',
          );
        }
      });
    }
  }

  function enter(directory: string, name: string): void {
    if (name === 'partials' || name === '.git') return;
    if (recursive) walk(directory);
    else if (containsManifests(directory))
      ignore(directory, 'this directory contains manifests, which are read only with -R.');
  }

  function ignore(file: string, message: string): void {
    ignored.set(realpathSync.native(file), { file, message: `${message} ${PRUNE_WARNING}` });
  }

  for (const path of filenames) {
    if (path === '-') files.set(path, path);
    else if (/^https?:\/\//.test(path)) {
      problems.push({ message: '-f does not accept URLs. Download the file, or pipe it to "-f -".' });
    } else {
      attempt(path, () => {
        const stats = statSync(path);
        if (stats.isDirectory()) walk(path);
        else add(path, stats);
      });
    }
  }
  for (const [identity, notice] of ignored) {
    if (!files.has(identity) && !directories.has(identity)) notices.push(notice);
  }
  return [...files.values()];
}

function containsManifests(directory: string, depth = 3): boolean {
  try {
    return readdirSync(directory, { withFileTypes: true }).some((entry) => {
      const path = join(directory, entry.name);
      if (!entry.isDirectory()) return MANIFEST.test(entry.name) && looksLikeManifest(path);
      return depth > 1 && !/^(\.|partials$|node_modules$)/.test(entry.name) && containsManifests(path, depth - 1);
    });
  } catch {
    return false;
  }
}

function looksLikeManifest(path: string): boolean {
  if (/\.(md|markdown|rst|adoc|sh|swp)$|~$/.test(path)) return false;
  const head = Buffer.alloc(8192);
  try {
    const descriptor = openSync(path, 'r');
    readSync(descriptor, head);
    closeSync(descriptor);
  } catch {
    return false;
  }
  // Removing zero bytes and the byte order mark makes UTF-16 searchable as ASCII.
  const text = head.toString('latin1').replace(/\0|[\x80-\xFF]/g, '');
  const has = (key: string) => new RegExp(`^${key} *:|"${key}" *:`, 'm').test(text);
  return (has('apiVersion') && has('kind')) || has('kubernetes_secrets');
}
