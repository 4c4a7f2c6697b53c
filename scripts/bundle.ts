import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BuildOptions, build, transform } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './bundle-licences.js';
import { coreInOneFile, loadedOnFirstCall, separately, sourcePath } from './bundle-plugins.js';
import { readStarter } from './starter.js';

const TARGET = { platform: 'node', target: 'node20.19', logLevel: 'warning' } as const;
const COMMON: BuildOptions = { ...TARGET, bundle: true, define: { DAVIT_VERSION: JSON.stringify(manifest.version) } };

/** What a plain deploy imports lazily. */
const CORE = ['cli/execute.ts', 'commands/deploy.ts'];

/** Large packages that a plain deploy never loads. */
const SEPARATE = ['execa', 'listr2', 'socks', 'tweetnacl', 'yaml'];

/** Large packages that synchronous code calls, and a plain deploy does not. */
const RARELY_CALLED = ['diff', 'jsonpath-rfc9535'];

/**
 * Bundles the program, and the launcher that starts it. Returns the launcher's path. Node parses the whole of a file
 * that it loads, so whatever a plain deploy does not need is in other files.
 */
export async function bundleCli(outdir: string) {
  const launcher = join(outdir, 'davit.js');
  // Names are kept for stack traces.
  const compact = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
  const single = { ...COMMON, format: 'cjs' } as const;
  const [program, packages] = await Promise.all([
    build({
      ...COMMON,
      entryPoints: { program: sourcePath('cli/main.ts') },
      define: { ...COMMON.define, DAVIT_STARTER: JSON.stringify(JSON.stringify(readStarter())) },
      outdir,
      format: 'esm',
      splitting: true,
      write: false,
      metafile: true,
      plugins: [separately(SEPARATE), coreInOneFile(CORE), loadedOnFirstCall(RARELY_CALLED)],
    }),
    build({
      ...single,
      ...compact,
      entryPoints: [...SEPARATE, ...RARELY_CALLED].map((name) => ({ in: name, out: name })),
      outdir,
      metafile: true,
    }),
    build({ ...single, entryPoints: [sourcePath('cli/launcher.ts')], outfile: launcher, external: ['./program.js'] }),
  ]);
  await mkdir(outdir, { recursive: true });
  // esbuild splits only ES modules. Node starts CommonJS sooner, and the single executable can run nothing else.
  const toCommonJs = { ...TARGET, ...compact, format: 'cjs', supported: { 'dynamic-import': false } } as const;
  await Promise.all(
    program.outputFiles.map(async ({ path, text }) => writeFile(path, (await transform(text, toCommonJs)).code)),
  );
  await writeFile(join(outdir, 'package.json'), '{"type":"commonjs"}\n');
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices([program.metafile, packages.metafile]));
  return launcher;
}

/** The names of the files that the launcher may load. */
export async function programFiles(outdir: string): Promise<string[]> {
  return (await readdir(outdir)).filter((name) => name.endsWith('.js') && name !== 'davit.js');
}

/** Bundles what starts the program in the single executable. */
export async function bundleExecutableMain(outfile: string) {
  await build({ ...COMMON, format: 'cjs', entryPoints: [sourcePath('cli/executable.ts')], outfile });
}
