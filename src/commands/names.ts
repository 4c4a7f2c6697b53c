// The names that a shell completes. They come from local files, and a file with a problem gives none.
import { SYSTEM } from '../engine/host.js';
import { readConfig } from './targets/config.js';
import { readConfigDocument } from './targets/document.js';

export async function contextNames(kubeconfig?: string): Promise<string[]> {
  const contexts = await SYSTEM.contexts(kubeconfig).catch(() => undefined);
  return [...(contexts?.servers.keys() ?? [])];
}

export async function targetNames(file: string): Promise<string[]> {
  const document = await readConfigDocument(file).catch(() => undefined);
  if (!document) return [];
  const { targets } = readConfig(document);
  return document.problems.length > 0 ? [] : [...targets.keys()];
}
