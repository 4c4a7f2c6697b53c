import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { DavitError } from '../../model/errors.js';
import { dig, isJsonObject, type Json } from '../../model/json.js';
import { codeOf, type Entry, invalid, textOf } from './entry.js';

const SECTIONS = ['cluster', 'user', 'context'] as const;

export interface Kubeconfig extends Record<(typeof SECTIONS)[number], Map<string, Entry>> {
  /** Where it was looked for. */
  paths: string[];
  currentContext?: string;
}

/** The first file to define a name, or the current context, wins. Only a file named by `explicit` has to exist. */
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
    if (bytes) mergeFile(merged, file, bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8'));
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

function mergeFile(merged: Kubeconfig, file: string, text: string): void {
  const { content, lineOf } = parse(file, text);
  merged.currentContext ??= textOf(content, 'current-context');
  for (const section of SECTIONS) {
    const key = `${section}s`;
    const items = dig(content, key) ?? [];
    if (!Array.isArray(items)) throw new DavitError([{ file, line: lineOf(key), message: `${key} must be a list.` }]);
    const names = new Set<string>();
    for (const [index, item] of items.entries()) {
      const name = textOf(item, 'name') ?? '';
      const fields = dig(item, section);
      const entry = {
        label: `${section} "${name}"`,
        file,
        line: lineOf(key, index),
        fields: isJsonObject(fields) ? fields : {},
      };
      if (names.has(name)) throw invalid(entry, 'this file defines it twice. Remove one.');
      names.add(name);
      if (!merged[section].has(name)) merged[section].set(name, entry);
    }
  }
}

function parse(file: string, text: string) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, uniqueKeys: false, logLevel: 'silent' });
  // The parser's own messages quote the text, which may be a credential.
  const malformed = (cause: string, line?: number) =>
    new DavitError([{ file, line, message: `this kubeconfig is not valid: ${cause}. Mend it, or generate it again.` }]);

  const [error] = document.errors;
  if (error) {
    const cause = `YAML syntax error (${error.code.toLowerCase().replaceAll('_', ' ')})`;
    throw malformed(cause, lineCounter.linePos(error.pos[0]).line);
  }
  let content: Json;
  try {
    content = document.toJS() ?? {};
  } catch {
    throw malformed('a YAML alias cannot be resolved');
  }
  if (!isJsonObject(content)) throw malformed('it must be a mapping with clusters, users and contexts', 1);

  const lineOf = (...path: (string | number)[]) => {
    const node = document.getIn(path, true);
    return isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : undefined;
  };
  return { content, lineOf };
}
