// One process deploys to many targets. Each has a context and a namespace of its own.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Workspace } from '../scripts/workspace.js';
import { toYaml, uniqueName } from '../test/support/sandbox.js';
import { measure, waitForIdleCpu } from './measure.js';
import { RELEASES } from './series.js';
import { many } from './workloads.js';

/** A first deploy, an unchanged one and a change, of twelve templated objects, in one wave. */
export async function targetSeries({ dir, env, kubectl }: Workspace, bin: string, amount: number) {
  const run = uniqueName('bench');
  const names = Array.from({ length: amount }, (_, i) => `${run}-${i}`);
  const { clusters, users } = JSON.parse(await kubectl('config', 'view', '--flatten', '--minify', '--output=json'));
  const copies = (entry) => names.map((name) => ({ ...entry, name }));
  const contexts = names.map((name) => ({ name, context: { cluster: name, user: name } }));
  const targets = Object.fromEntries(names.map((name) => [name, { context: name, namespace: name }]));
  const namespaces = names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));

  const write = async (file: string, text: string) => {
    await writeFile(join(dir, run, file), text);
    return join(dir, run, file);
  };
  await mkdir(join(dir, run));
  await write(
    'kubeconfig',
    stringify({ clusters: copies(clusters[0]), users: copies(users[0]), contexts }, { aliasDuplicateObjects: false }),
  );
  const defaults = { filenames: ['shop.yaml.ejs'], kubeconfig: 'kubeconfig' };
  const config = await write('davit.yaml', stringify({ name: 'shop', defaults, targets, waves: [names] }));
  await kubectl('create', '-f', await write('namespaces.yaml', toYaml(namespaces)));
  try {
    const steps = [];
    for (const release of RELEASES) {
      await write('shop.yaml.ejs', `# <%= deployment_id %>\n${toYaml(many(12)(release))}`);
      await waitForIdleCpu();
      steps.push(await measure([[process.execPath, bin, 'deploy', '--all-targets', '--config', config]], env));
    }
    return steps;
  } finally {
    await kubectl('delete', 'namespace', ...names, '--timeout=15m');
  }
}
