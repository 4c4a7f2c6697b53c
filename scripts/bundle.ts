import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './bundle-licences.js';

const source = (name: string) => [fileURLToPath(new URL(`../src/cli/${name}`, import.meta.url))];

// CommonJS, because some dependencies call require. A module that is imported lazily is still evaluated lazily.
const COMMON: BuildOptions = {
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20.19',
  define: { DAVIT_VERSION: JSON.stringify(manifest.version) },
  logLevel: 'warning',
};

/** Bundles the program, and the launcher that starts it. Returns the launcher's path. */
export async function bundleCli(outdir: string) {
  const [program, launcher] = ['program.js', 'davit.js'].map((name) => join(outdir, name));
  const { metafile } = await build({
    ...COMMON,
    entryPoints: source('main.ts'),
    outfile: program,
    metafile: true,
    supported: { 'dynamic-import': false },
    // Names are kept for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
  });
  await build({ ...COMMON, entryPoints: source('launcher.ts'), outfile: launcher, external: ['./program.js'] });
  await writeFile(join(outdir, 'package.json'), '{"type":"commonjs"}\n');
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices(metafile));
  return launcher;
}
