import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './bundle-licences.js';

/** Bundles the CLI, with a chunk for each lazy import so that a command loads only what it uses. Returns its path. */
export async function bundleCli(outdir: string) {
  const { metafile } = await build({
    entryPoints: { davit: fileURLToPath(new URL('../src/cli/main.ts', import.meta.url)) },
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    metafile: true,
    logLevel: 'warning',
    define: { DAVIT_VERSION: JSON.stringify(manifest.version) },
    // CommonJS dependencies require Node's built-in modules.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  });
  await writeFile(join(outdir, 'package.json'), '{"type":"module"}\n');
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices(metafile));
  return join(outdir, 'davit.js');
}
