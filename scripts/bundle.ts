import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './bundle-licences.js';

const source = (name: string) => [fileURLToPath(new URL(`../src/cli/${name}`, import.meta.url))];

const VERSION = { DAVIT_VERSION: JSON.stringify(manifest.version) };

// CommonJS, since V8's code cache can be used only with a script. What is imported lazily is still run lazily.
const COMMON: BuildOptions = {
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20.19',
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
    define: VERSION,
    supported: { 'dynamic-import': false },
    // Names are kept for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    banner: { js: '(function (require) {' },
    footer: { js: '})' },
  });
  const digest = createHash('sha256')
    .update(await readFile(program))
    .digest('hex')
    .slice(0, 16);
  await build({
    ...COMMON,
    entryPoints: source('launcher.ts'),
    outfile: launcher,
    define: { ...VERSION, PROGRAM_DIGEST: `"${digest}"` },
  });
  await writeFile(join(outdir, 'package.json'), '{"type":"commonjs"}\n');
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices(metafile));
  return launcher;
}
