// Records a release's interface and the objects that it stores, for the compatibility tests.
// Usage: npm run record:release -- DIR, where DIR is a built checkout of that release.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { provideCluster } from '../test/cluster/provider.js';
import { describeCommands, parseLine, shortForms } from '../test/compat/command-line.js';
import { observeExitCodes } from '../test/compat/exit-codes.js';
import { LINES } from '../test/compat/lines.js';
import { codeUnder, publicTypes } from '../test/compat/public-types.js';
import { RECORDINGS } from '../test/compat/recordings.js';
import { SETS } from '../test/compat/sets.js';
import { deploySet, placeForSet, shrunk } from '../test/compat/stored-state.js';
import { runCleanups } from '../test/support/cleanup.js';
import { deleteSandboxes } from '../test/support/sandbox.js';
import { until } from '../test/support/until.js';

if (process.argv.length !== 3) throw new Error('Usage: npm run record:release -- DIR');
const release = resolve(process.argv[2]);
const read = (path: string) => readFile(join(release, path), 'utf8');
const load = (path: string) => import(pathToFileURL(join(release, path)).href);
const manifest = JSON.parse(await read('package.json'));

/** JSON with one line for each flag, object or command line. */
function format(value: unknown, indent = ''): string {
  const line = JSON.stringify(value);
  if (typeof value !== 'object' || value === null || line.length < 120 || 'kind' in value) return line;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const items = Object.entries(value).map(
    ([key, item]) => `${indent}  ${open === '{' ? `${JSON.stringify(key)}: ` : ''}${format(item, `${indent}  `)}`,
  );
  return `${open}\n${items.join(',\n')}\n${indent}${close}`;
}

async function save(name: string, value: unknown) {
  const file = join(RECORDINGS, manifest.version, `${name}.json`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, `${format(value)}\n`);
  console.log(file);
}

/** The reasons that the release's docs list, and those that its code names as such. */
async function reasons() {
  const code = await codeUnder(join(release, 'src'));
  const docs = (await read('docs/verdicts.md')) + (await read('docs/pruning.md'));
  const tables = docs.match(/^\|.*\b(Reasons|Guard)\b.*\n(\|.*\n)+/gm)?.join('') ?? '';
  const documented = tables.match(/(?<=`)[A-Z]\w+(?=`)/g)?.filter((word) => code.includes(`'${word}'`)) ?? [];
  return [
    ...new Set([...documented, ...(code.match(/(?<=\b(reason: |unverified\(|heldBack\()')[A-Z]\w+(?=')/g) ?? [])]),
  ].sort();
}

async function recordInterface() {
  const cli = { ...(await load('src/cli/program.ts')), ...(await load('src/cli/krane-argv.ts')) };
  await save('commands', describeCommands(cli));
  await save('short-forms', shortForms(cli));
  await save('lines', Object.fromEntries(LINES.map((line) => [line, parseLine(cli, line)])));
  await save('library', {
    exports: Object.keys(await load('dist/lib/index.js')),
    types: await publicTypes(join(release, 'dist/lib/index.js')),
    reasons: await reasons(),
  });
}

async function recordSet(name: string, set: (typeof SETS)[keyof typeof SETS]) {
  const place = await placeForSet();
  // A Lease is kept only once a second deploy has queued for it, so the first one's release waits for that.
  let queued: Promise<unknown> | undefined;
  await deploySet(place, set, async ({ method, path }) => {
    if (method !== 'DELETE' || !path.includes('/leases/')) return;
    queued ??= deploySet(place, set);
    await until(async () => (await place.request('GET', path)).metadata.annotations['state.davit/last-ticket'] === '2');
  });
  await queued;
  const objects = await until(async () => {
    const all = await place.objects();
    const stopping = all.some(({ metadata, status }) => metadata.deletionTimestamp || status?.phase === 'Running');
    return !stopping && !all.some(({ status }) => status?.active || status?.terminating) && all;
  });
  const repeated = await deploySet(place, set);
  const pruned = await deploySet(place, shrunk(set));
  await save(`stored/${name}`, { set, repeated, pruned, objects: place.withPlaceholders(objects) });
}

const cluster = await provideCluster();
Object.assign(process.env, cluster.env, {
  TEST_BIN: join(release, manifest.bin.davit),
  TEST_CONTEXT: cluster.context,
  // 0.1.0 would write a cache into its own installation.
  NODE_DISABLE_COMPILE_CACHE: '1',
});
try {
  await recordInterface();
  await save('exit-codes', await observeExitCodes());
  for (const [name, set] of Object.entries(SETS)) await recordSet(name, set);
} finally {
  await runCleanups();
  await deleteSandboxes().finally(cluster.stop);
}
