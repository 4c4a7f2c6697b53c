// Installs davit as its users do, outside the checkout, and deploys with it on Node 20 and 24, with no kubectl.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { ejsonKey, ejsonKeysSecret } from '../test/support/ejson.js';
import { ROOT, type Workspace, withWorkspace } from './workspace.js';

const NODE_VERSIONS = [20, 24];
const MAX_PACKAGE_BYTES = 7e6;
const KEY = ejsonKey();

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
  // As after `npm run build:binary`, whose output must stay out of the package.
  await mkdir(join(ROOT, 'dist/bin'), { recursive: true });
  await cp(join(ROOT, 'LICENSE'), join(ROOT, 'dist/bin/LICENSE'));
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
  await run`npm install ${quickly} ${source}`;
  const { packages } = JSON.parse(await readFile(join(project, 'package-lock.json'), 'utf8'));
  assert.deepEqual(Object.keys(packages), ['', 'node_modules/davit'], 'davit installed other packages');
  await run`npm install ${quickly} @types/node@20`;
  await run`${join(ROOT, 'node_modules/.bin/tsc')} --strict --module nodenext --target es2023 --types node program.ts`;
  const modules = join(project, 'node_modules');
  return { bin: join(modules, '.bin/davit'), home: join(modules, 'davit'), program: join(project, 'program.js') };
}

async function checkContents(home: string) {
  const files = await readdir(home, { recursive: true });
  assert(!files.includes('node_modules'), 'davit installed other packages');
  assert.deepEqual((await readdir(join(home, 'dist'))).sort(), ['cli', 'lib']);
  const stats = await Promise.all(files.map((file) => stat(join(home, file))));
  const bytes = stats.reduce((sum, { size }) => sum + size, 0);
  assert(bytes < MAX_PACKAGE_BYTES, `The package has grown to ${bytes} bytes`);
  assert.match(await readFile(join(home, 'dist/cli/THIRD-PARTY-NOTICES.txt'), 'utf8'), /^listr2 /m);
  assert.match(await readFile(join(home, 'dist/lib/THIRD-PARTY-NOTICES.txt'), 'utf8'), /^execa /m);
}

/** Has the command write a value of its own, and reads that back. A template and EJSON each need a bundled package. */
async function deploysWith(workspace: Workspace, PATH: string, command: (dir: string) => string[]): Promise<string> {
  const dir = join(workspace.dir, 'manifests');
  const value = crypto.randomUUID();
  await mkdir(dir, { recursive: true });
  await writeFile(
    join(dir, 'check.yaml.ejs'),
    `{ apiVersion: v1, kind: ConfigMap, metadata: { name: check }, data: { value: "<%= '${value}' %>" } }`,
  );
  await writeFile(
    join(dir, 'secrets.ejson'),
    KEY.file({ check: { _type: 'Opaque', data: { value: KEY.encrypt(value) } } }),
  );
  const env = { PATH, KUBECONFIG: workspace.env.KUBECONFIG, HOME: workspace.dir };
  const run = execa({ cwd: workspace.dir, env, extendEnv: false, all: true, cancelSignal: workspace.signal });
  const { all } = await run`${command(dir)}`;
  const written = await workspace.kubectl('get', 'configmap/check', 'secret/check', '-o=jsonpath={..data.value}');
  assert.equal(written, `${value} ${btoa(value)}`);
  return all;
}

async function installAll(workspace: Workspace) {
  const copy = async (name: string, source: Promise<string>, global: boolean) => ({
    name,
    ...(await install(workspace, join(workspace.dir, name), await source, global)),
  });
  const packed = tarball(workspace);
  // npm cannot make a global install from git: see build-guard.js.
  const copies = [
    copy('tarball-global', packed, true),
    copy('tarball-local', packed, false),
    copy('git-local', gitUrl(workspace), false),
  ];
  // If one fails, the others must not still be running while their directory is removed.
  await Promise.allSettled(copies);
  return Promise.all(copies);
}

await withWorkspace(async (workspace) => {
  const { namespace, context } = workspace;
  const [paths, copies] = await Promise.all([
    Promise.all(NODE_VERSIONS.map(async (major) => ({ major, PATH: await pathWithNode(workspace, major) }))),
    installAll(workspace),
  ]);

  const keys = join(workspace.dir, 'keys.json');
  await writeFile(keys, JSON.stringify(ejsonKeysSecret(KEY)));
  await workspace.kubectl('create', '-f', keys);

  for (const { name, bin, home, program } of copies) {
    await checkContents(home);
    // The copies have the same code, so one on every version of Node is enough.
    for (const { major, PATH } of name === 'tarball-local' ? paths : paths.slice(0, 1)) {
      const rendered = await execa({ env: { PATH } })`${bin} render -f ${join(home, 'templates')}`;
      assert.match(rendered.stdout, /kind: Deployment/);
      const output = await deploysWith(workspace, PATH, (dir) => [bin, 'deploy', namespace, context, '-f', dir]);
      assert.match(output, /Result: SUCCESS/);
      assert.doesNotMatch(output, /\(node:\d+\)/, 'Node printed a warning');
      if (program) {
        assert.equal(
          await deploysWith(workspace, PATH, (dir) => ['node', program, namespace, context, dir]),
          'success',
        );
      }
      console.log(`ok  ${name}, Node ${major}: the command${program ? ' and the library' : ''}`);
    }
  }
});
