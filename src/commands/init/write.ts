import { lstat, mkdir, open, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DavitError } from '../../model/errors.js';

/** A file's text, or a directory's files by their paths. */
export type Entries = Record<string, string | Record<string, string>>;

const IN_THE_WAY = 'this exists already, so nothing was written. Move it away, or run "davit init NEW-DIRECTORY".';

/** Creates all of the entries or none. It adds nothing to a directory among them, whose files would be deployed too. */
export async function createAll(directory: string, entries: Entries): Promise<void> {
  const paths = Object.keys(entries).map((name) => join(directory, name));
  const found = await Promise.allSettled(paths.map((path) => lstat(path)));
  const taken = paths.filter((_, index) => found[index]?.status === 'fulfilled');
  if (taken.length > 0) throw new DavitError(taken.map((file) => ({ file, message: IN_THE_WAY })));

  const created: string[] = [];
  try {
    await mkdir(directory, { recursive: true });
    for (const [name, content] of Object.entries(entries)) {
      const path = join(directory, name);
      // Each fails if the path has appeared meanwhile, so only what this run made is ever removed.
      if (typeof content === 'string') await (await open(path, 'wx')).close();
      else await mkdir(path);
      created.push(path);
      for (const [file, text] of typeof content === 'string' ? [['', content] as const] : Object.entries(content)) {
        await mkdir(dirname(join(path, file)), { recursive: true });
        await writeFile(join(path, file), text);
      }
    }
  } catch (error) {
    for (const path of created) await rm(path, { recursive: true, force: true });
    const cause = (error as NodeJS.ErrnoException).code;
    const message = `init cannot write here (${cause}), so nothing was written. Name a directory that you can write to.`;
    throw new DavitError([{ file: directory, message }], { cause: error });
  }
}
