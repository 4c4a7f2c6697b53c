import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { DavitError } from '../../model/errors.js';
import { dig, isJsonObject } from '../../model/json.js';
import { decodeText, TextError } from '../../model/source-text.js';
import { type Document, readDocument } from '../../model/yaml/documents.js';
import { plainValue } from '../../model/yaml/scalar.js';
import { splitDocuments } from '../../model/yaml/split.js';
import type { Dialect } from '../../model/yaml/values.js';
import { codeOf, invalid, type KubeconfigEntry, textOf } from './entry.js';

const SECTIONS = ['cluster', 'user', 'context'] as const;

export interface Kubeconfig extends Record<(typeof SECTIONS)[number], Map<string, KubeconfigEntry>> {
  /** The paths that were searched. */
  paths: string[];
  currentContext?: string;
}

/**
 * Merges kubeconfig files. The first to define a name or the current context wins. Only an `explicit` file must exist.
 */
export async function loadKubeconfig(explicit: string | undefined, env: NodeJS.ProcessEnv): Promise<Kubeconfig> {
  refuseContent(explicit || env.KUBECONFIG || '');
  const listed = explicit ? [explicit] : splitPaths(env.KUBECONFIG ?? '');
  const paths = listed.length > 0 ? listed : [join(env.HOME || homedir(), '.kube', 'config')];
  const merged: Kubeconfig = { paths, cluster: new Map(), user: new Map(), context: new Map() };
  for (const file of paths) {
    const bytes = await readFile(file).catch((error) => {
      if (codeOf(error) === 'ENOENT' && !explicit) return undefined;
      throw unreadable(file, codeOf(error));
    });
    if (bytes) mergeFile(merged, file, bytes);
  }
  return merged;
}

function refuseContent(path: string): void {
  if (/\n|^\s*\{/.test(path) || /^[\w+/=]{256,}$/.test(path)) {
    throw new DavitError('KUBECONFIG and --kubeconfig take the path of a file, not its content. Write it to a file.');
  }
}

function splitPaths(list: string): string[] {
  return [...new Set(list.split(process.platform === 'win32' ? ';' : /[:;]/).filter(Boolean))];
}

function unreadable(file: string, code: string | undefined): DavitError {
  const cause = code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`;
  return new DavitError([{ file, message: `this kubeconfig ${cause}. Check KUBECONFIG or --kubeconfig.` }]);
}

function mergeFile(merged: Kubeconfig, file: string, bytes: Buffer): void {
  const { value: content, lineOf } = parse(file, bytes);
  merged.currentContext ??= textOf(content, 'current-context');
  for (const section of SECTIONS) {
    const key = `${section}s`;
    const items = dig(content, key) ?? [];
    if (!Array.isArray(items)) throw new DavitError([{ file, line: lineOf([key]), message: `${key} must be a list.` }]);
    const names = new Set<string>();
    for (const [index, item] of items.entries()) {
      const name = textOf(item, 'name') ?? '';
      const fields = dig(item, section);
      const entry = {
        label: `${section} "${name}"`,
        file,
        line: lineOf([key, index]),
        fields: isJsonObject(fields) ? fields : {},
      };
      if (names.has(name)) throw invalid(entry, 'this file defines it twice. Remove one.');
      names.add(name);
      if (!merged[section].has(name)) merged[section].set(name, entry);
    }
  }
}

/** Names and credentials are strings, so `no`, `007` and `1.10` stay as they are written. */
const DIALECT: Dialect = {
  plainKey: (text) => text,
  plainValue(text) {
    const value = plainValue(text);
    return value === null || String(value) === text.toLowerCase() ? value : text;
  },
  allowDuplicateKeys: true,
};

function parse(file: string, bytes: Buffer): Document {
  try {
    const [chunk = { text: '', line: 1 }] = splitDocuments(decodeText(bytes));
    const document = readDocument(chunk, DIALECT);
    if (isJsonObject(document.value ?? {})) return document;
    throw new TextError('it must be a mapping with clusters, users and contexts. Fix it, or generate it again.', 1);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new DavitError([{ file, line: error.line, message: `this kubeconfig cannot be read: ${error.message}` }]);
  }
}
