// Installs davit as its users do, outside the checkout, and deploys with each copy on Node 20 and 24, with no kubectl.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { ROOT, type Workspace, withWorkspace } from './workspace.js';

const NODE_VERSIONS = [20, 24];

const PROGRAM = `import { type DavitEvent, deploy } from 'davit';

const [namespace = '', context = '', file = ''] = process.argv.slice(2);
const result: DavitEvent = await deploy({ namespace, context, filenames: [file] });
console.log(result.status);

// @ts-expect-error: types that had decayed to any would allow this
export const misuse = () => deploy({ namespace: 1, context, filenames: [file] });
`;

/** `npm run` puts the checkout's tools on PATH, and sets the checkout as the install prefix. A user has neither. */
const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name),
    ),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((entry) => !entry.includes('node_modules'))
    .join(delimiter),
};

function shell({ signal }: Workspace, cwd: string) {
  return execa({ cwd, env: USER_ENV, extendEnv: false, cancelSignal: signal });
}

/** A directory that holds this version of Node and nothing else, to be the whole PATH. */
async function pathWithNode(workspace: Workspace, major: number): Promise<string> {
  let node = process.execPath;
  if (!process.version.startsWith(`v${major}.`)) {
    const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'davit', `node-${major}`);
    node = join(prefix, 'bin/node');
    if (!existsSync(node))
      await shell(workspace, ROOT)`micromamba create -y -q -p ${prefix} -c conda-forge nodejs=${major}`;
  }
  const path = join(workspace.dir, `node-${major}`);
  await mkdir(path);
  await symlink(node, join(path, 'node'));
  return path;
}

/** A repository of the working tree, so that uncommitted changes are checked too. */
async function gitUrl(workspace: Workspace): Promise<string> {
  const repository = join(workspace.dir, 'repository');
  const { stdout } = await shell(workspace, ROOT)`git ls-files -z --cached --others --exclude-standard`;
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    await cp(join(ROOT, file), join(repository, file));
  }
  const run = shell(workspace, repository);
  await run`git init -q`;
  await run`git add -A`;
  await run`git -c user.name=check -c user.email=check@example.com -c commit.gpgsign=false commit -q -m check`;
  return `git+${pathToFileURL(repository)}`;
}

async function tarball(workspace: Workspace): Promise<string> {
  const { stdout } = await shell(workspace, ROOT)`npm pack --silent --pack-destination ${workspace.dir}`;
  return join(workspace.dir, stdout.split('\n').at(-1) ?? '');
}

/** Returns the paths of the command, of the package and, in a project, of a compiled program that imports it. */
async function install(workspace: Workspace, project: string, source: string, global: boolean) {
  await mkdir(project);
  const run = shell(workspace, project);
  const quickly = ['--no-audit', '--no-fund', '--prefer-offline'];
  if (global) {
    await run`npm install ${quickly} --global --prefix ${project} ${source}`;
    return { bin: join(project, 'bin/davit'), home: join(project, 'lib/node_modules/davit') };
  }
  await writeFile(join(project, 'package.json'), '{"type":"module"}');
  await writeFile(join(project, 'program.ts'), PROGRAM);
  await run`npm install ${quickly} ${source} @types/node@20`;
  await run`${join(ROOT, 'node_modules/.bin/tsc')} --strict --module nodenext --target es2023 --types node program.ts`;
  const modules = join(project, 'node_modules');
  return { bin: join(modules, '.bin/davit'), home: join(modules, 'davit'), program: join(project, 'program.js') };
}

/** Has the command write a value of its own to a ConfigMap, and reads that back. */
async function deploysWith(workspace: Workspace, PATH: string, command: (file: string) => string[]): Promise<string> {
  const file = join(workspace.dir, 'manifest.yaml');
  const value = crypto.randomUUID();
  await writeFile(file, `{ apiVersion: v1, kind: ConfigMap, metadata: { name: check }, data: { value: "${value}" } }`);
  const env = { PATH, KUBECONFIG: workspace.env.KUBECONFIG, HOME: workspace.dir };
  const run = execa({ cwd: dirname(file), env, extendEnv: false, all: true, cancelSignal: workspace.signal });
  const { all } = await run`${command(file)}`;
  assert.equal(await workspace.kubectl('get', 'configmap/check', '--output=jsonpath={.data.value}'), value);
  return all;
}

async function installAll(workspace: Workspace) {
  const copy = async (name: string, source: Promise<string>, global: boolean) => ({
    name,
    ...(await install(workspace, join(workspace.dir, name), await source, global)),
  });
  // npm cannot make a global install from git: see build-guard.js.
  const copies = [copy('tarball-global', tarball(workspace), true), copy('git-local', gitUrl(workspace), false)];
  // If one fails, the other must not still be running while its directory is removed.
  await Promise.allSettled(copies);
  return Promise.all(copies);
}

await withWorkspace(async (workspace) => {
  const { namespace, context } = workspace;
  const [paths, copies] = await Promise.all([
    Promise.all(NODE_VERSIONS.map(async (major) => ({ major, PATH: await pathWithNode(workspace, major) }))),
    installAll(workspace),
  ]);

  for (const { name, bin, home, program } of copies) {
    assert.match(await readFile(join(home, 'dist/cli/THIRD-PARTY-NOTICES.txt'), 'utf8'), /^listr2 /m);
    for (const { major, PATH } of paths) {
      const rendered = await execa({ env: { PATH } })`${bin} render -f ${join(home, 'templates')}`;
      assert.match(rendered.stdout, /kind: Deployment/);
      const output = await deploysWith(workspace, PATH, (file) => [bin, 'deploy', namespace, context, '-f', file]);
      assert.match(output, /Result: SUCCESS/);
      assert.doesNotMatch(output, /\(node:\d+\)/, 'Node printed a warning');
      if (program) {
        assert.equal(
          await deploysWith(workspace, PATH, (file) => ['node', program, namespace, context, file]),
          'success',
        );
      }
      console.log(`ok  ${name}, Node ${major}: the command${program ? ' and the library' : ''}`);
    }
  }
});
