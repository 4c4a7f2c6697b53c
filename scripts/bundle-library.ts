// Builds the library with its packages inside it, so that installing davit installs nothing else.
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { join, relative, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { execa } from 'execa';
import { licenceNotices } from './bundle-licences.js';

/** An ES module has no `require`, and `createRequire` would break in a user's own bundle. */
const importBuiltins: Plugin = {
  name: 'import built-in modules',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[a-z]/ }, ({ path, kind }) =>
      kind === 'require-call' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `import builtin from '${path}'; module.exports = builtin;`,
    }));
  },
};

/** One file: split into chunks, a CommonJS package that is imported lazily would lose its named exports. */
async function bundleCode(outdir: string) {
  const { metafile } = await build({
    entryPoints: ['src/index.ts'],
    outdir,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    plugins: [importBuiltins],
    metafile: true,
    logLevel: 'warning',
  });
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await licenceNotices([metafile]));
}

/** Only those that index.d.ts reaches. The others name packages that a user does not have. */
async function emitDeclarations(outdir: string) {
  const tsc = execa({ preferLocal: true });
  const all = resolve(await mkdtemp(`${outdir}-types-`));
  try {
    await tsc({ stdio: 'inherit' })`tsc --emitDeclarationOnly --outDir ${all}`;
    const { stdout } = await tsc`tsc --ignoreConfig --listFilesOnly --module nodenext ${join(all, 'index.d.ts')}`;
    const reached = stdout.split(/\r?\n/).filter((file) => resolve(file).startsWith(all));
    for (const file of reached) await cp(file, join(outdir, relative(all, file)));
  } finally {
    await rm(all, { recursive: true, force: true });
  }
}

export async function bundleLibrary(outdir: string) {
  await bundleCode(outdir);
  await emitDeclarations(outdir);
}
