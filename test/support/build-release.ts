// Builds the CLI of an earlier commit, against the packages that are installed now.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const CACHE = join(ROOT, '.cache');

/** The path of its program, or undefined if the clone does not have the commit. */
export async function buildRelease(commit) {
  const bin = join(CACHE, `davit-${commit}.cjs`);
  if (existsSync(bin)) return bin;
  const git = execa({ cwd: ROOT });
  if ((await git({ reject: false })`git cat-file -e ${commit}^{commit}`).failed) return undefined;

  await mkdir(CACHE, { recursive: true });
  const dir = await mkdtemp(join(CACHE, 'source-'));
  try {
    await git`git archive --output ${join(dir, 'source.tar')} ${commit} src package.json`;
    await execa({ cwd: dir })`tar -xf source.tar`;
    const { version } = JSON.parse(await readFile(join(dir, 'package.json'), 'utf8'));
    const outfile = join(dir, 'davit.cjs');
    await build({
      entryPoints: [join(dir, 'src/cli/main.ts')],
      outfile,
      bundle: true,
      format: 'cjs',
      platform: 'node',
      define: { DAVIT_VERSION: JSON.stringify(version) },
      logLevel: 'warning',
    });
    await rename(outfile, bin);
    return bin;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
