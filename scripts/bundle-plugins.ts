// How the command's code is divided among files.
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'esbuild';

export const sourcePath = (name: string) => fileURLToPath(new URL(`../src/${name}`, import.meta.url));

const anyOf = (names: string[]) => new RegExp(`^(${names.join('|')})$`);

/**
 * esbuild makes a file for each combination of lazy imports that shares some code, which would scatter a deploy over
 * dozens. So each lazy import of the engine also imports the `core` modules, and they then end up together.
 */
export function coreInOneFile(core: string[]): Plugin {
  return {
    name: 'core in one file',
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (kind !== 'dynamic-import' || pluginData) return undefined;
        const resolved = await build.resolve(path, { kind, resolveDir, pluginData: true });
        if (resolved.external || !resolved.path.startsWith(sourcePath(''))) return undefined;
        return { path: resolved.path, namespace: 'lazy' };
      });
      build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: [
          ...core.map((name) => `import ${JSON.stringify(sourcePath(name))};`),
          `export * from ${JSON.stringify(path)};`,
        ].join('\n'),
        resolveDir: sourcePath(''),
      }));
    },
  };
}

/** Leaves each package to a file of its name. */
export function separately(names: string[]): Plugin {
  return {
    name: 'separate packages',
    setup: ({ onResolve }) =>
      onResolve({ filter: anyOf(names) }, ({ path }) => ({ path: `./${path}.js`, external: true })),
  };
}

/** Like `separately`, but the file is loaded only when one of the package's functions is called. */
export function loadedOnFirstCall(names: string[]): Plugin {
  return {
    name: 'loaded on first call',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: anyOf(names) }, ({ path }) => ({ path, namespace: 'stand-in' }));
      onResolve({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({ path, external: true }));
      onLoad({ filter: /./, namespace: 'stand-in' }, async ({ path }) => ({
        contents: Object.entries(await import(path))
          .filter(([name, value]) => typeof value === 'function' && name !== 'default')
          .map(([name]) => `export const ${name} = (...args) => require('./${path}.js').${name}(...args);`)
          .join('\n'),
      }));
    },
  };
}
