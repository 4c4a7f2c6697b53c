// Makes the single executable: a copy of the running Node with the bundled command inside it.
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { bundleCli, bundleExecutableMain, programFiles } from './bundle.js';
import { RULE } from './bundle-licences.js';

const own = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const OFFICIAL_NODE = 'Build with a Node from nodejs.org.';
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

/** V8 accepts a code cache only under the flags that it was made with. */
const node = (args: string[], cwd?: string) => execa(process.execPath, args, { cwd, env: { NODE_OPTIONS: undefined } });

export const EXECUTABLE = process.platform === 'win32' ? 'davit.exe' : 'davit';

/** Writes the executable and its licences to `outdir`. Returns the executable's path. */
export async function buildBinary(outdir: string): Promise<string> {
  if (process.config.variables.node_shared) {
    throw new Error(`${process.execPath} needs libnode, so a copy of it cannot run alone. ${OFFICIAL_NODE}`);
  }
  const nodeNotice = await nodeLicence();
  const work = await mkdtemp(join(tmpdir(), 'davit-binary-'));
  try {
    const blob = await prepareBlob(work);
    await mkdir(outdir, { recursive: true });
    await copyFile(own('../LICENSE'), join(outdir, 'LICENSE'));
    const notices = await readFile(join(work, 'cli/THIRD-PARTY-NOTICES.txt'), 'utf8');
    await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), [notices, nodeNotice].join(RULE));
    const executable = join(outdir, EXECUTABLE);
    await inject(blob, executable);
    return executable;
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function nodeLicence(): Promise<string> {
  // As in the archives for Unix, those for Windows, and the packages for Debian.
  const places = ['..', '.', '../share/doc/nodejs'].map((dir) => join(dirname(process.execPath), dir, 'LICENSE'));
  for (const file of places.filter((file) => existsSync(file))) {
    const text = await readFile(file, 'utf8');
    if (text.startsWith('Node.js')) return `Node.js ${process.versions.node}\n\n${text}`;
  }
  throw new Error(`Node's licence must go with the executable, but is not at ${places.join(' or ')}. ${OFFICIAL_NODE}`);
}

async function prepareBlob(work: string): Promise<string> {
  const [cli, main, output, config] = ['cli', 'main.js', 'blob', 'sea.json'].map((name) => join(work, name));
  await Promise.all([bundleCli(cli), bundleExecutableMain(main)]);
  const scripts = await programFiles(cli);
  // Stack traces show the name under which a file was compiled.
  await node([own('code-cache.cjs'), ...scripts], cli);
  const assets = scripts.flatMap((name) => [name, `${name}.cache`]).map((name) => [name, join(cli, name)]);
  const settings = {
    main,
    output,
    assets: Object.fromEntries(assets),
    disableExperimentalSEAWarning: true,
    // NODE_OPTIONS is meant for the user's own Node, which may be another version. Node 20 ignores this setting.
    execArgvExtension: 'none',
  };
  await writeFile(config, JSON.stringify(settings));
  await node(['--experimental-sea-config', config]);
  return output;
}

async function inject(blob: string, executable: string): Promise<void> {
  const onMac = process.platform === 'darwin';
  await copyFile(process.execPath, executable);
  await chmod(executable, 0o755);
  if (onMac) await execa`codesign --remove-signature ${executable}`;
  const flags = ['--sentinel-fuse', FUSE, '--macho-segment-name', 'NODE_SEA'];
  await node([own('../node_modules/postject/dist/cli.js'), executable, 'NODE_SEA_BLOB', blob, ...flags]);
  // On Apple silicon, an executable with no signature is killed.
  if (onMac) await execa`codesign --sign - ${executable}`;
}
