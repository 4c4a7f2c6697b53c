import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

export const RULE = `\n${'-'.repeat(80)}\n`;

async function notice(directory: string): Promise<string> {
  const { name, version, license, author } = JSON.parse(await readFile(join(directory, 'package.json'), 'utf8'));
  const files = (await readdir(directory)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (!license && files.length === 0) throw new Error(`${name} is in the bundle, but states no licence.`);
  const texts = await Promise.all(files.map((file) => readFile(join(directory, file), 'utf8')));
  const text = texts.join('\n').trim() || `By ${author?.name ?? author ?? 'its authors'}. It has no licence file.`;
  return `${name} ${version}${license ? ` (${license})` : ''}\n\n${text}\n`;
}

/** The licence of each package that has code in the bundle. */
export async function licenceNotices(builds: Metafile[]): Promise<string> {
  const directories = builds
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = await Promise.all([...new Set(directories)].sort().map(notice));
  return ['davit includes code from these packages.\n', ...notices].join(RULE);
}
