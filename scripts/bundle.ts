import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './bundle-licences.js';
import { readStarter } from './starter.js';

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

/** Large packages that a plain deploy never loads. Each gets a file, so that Node does not parse it at every start. */
const SEPARATE = ['execa', 'listr2', 'socks', 'tweetnacl', 'yaml'];

/** Bundles the program, and the launcher that starts it. Returns the launcher's path. */
export async function bundleCli(outdir: string) {
  const launcher = join(outdir, 'davit.js');
  // Names are kept for stack traces.
  const compact = { ...COMMON, metafile: true, minifyWhitespace: true, lineLimit: 200 } as const;
  const [program, packages] = await Promise.all([
    build({
      ...compact,
      entryPoints: source('main.ts'),
      define: { ...COMMON.define, DAVIT_STARTER: JSON.stringify(JSON.stringify(readStarter())) },
      outfile: join(outdir, 'program.js'),
      supported: { 'dynamic-import': false },
      plugins: [separately(SEPARATE)],
    }),
    build({ ...compact, entryPoints: SEPARATE.map((name) => ({ in: name, out: name })), outdir }),
    build({ ...COMMON, entryPoints: source('launcher.ts'), outfile: launcher, external: ['./program.js'] }),
  ]);
  await writeFile(join(outdir, 'package.json'), '{"type":"commonjs"}\n');
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices([program.metafile, packages.metafile]));
  return launcher;
}

/** Bundles what starts the program in the single executable. */
export async function bundleExecutableMain(outfile: string) {
  await build({ ...COMMON, entryPoints: source('executable.ts'), outfile });
}

function separately(names: string[]): Plugin {
  const filter = new RegExp(`^(${names.join('|')})$`);
  return {
    name: 'separate packages',
    setup: ({ onResolve }) => onResolve({ filter }, ({ path }) => ({ path: `./${path}.js`, external: true })),
  };
}
