// Mocha's global fixtures: one cluster and one build of the CLI for the whole run, passed to workers in the environment.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundleCli } from '../../scripts/bundle.js';
import { provideCluster } from '../cluster/provider.js';
import { deleteSandboxes } from './sandbox.js';

let cluster;
let buildDir;

export async function mochaGlobalSetup() {
  buildDir = await mkdtemp(join(tmpdir(), 'davit-build-'));
  const bin = await bundleCli(buildDir);
  cluster = await provideCluster();
  Object.assign(process.env, cluster.env, {
    TEST_BIN: bin,
    TEST_CONTEXT: cluster.context,
    TEST_PROVIDER: cluster.provider,
  });
}

export async function mochaGlobalTeardown() {
  if (cluster) await deleteSandboxes().finally(cluster.stop);
  await rm(buildDir, { recursive: true, force: true });
}

export { mochaHooks } from './unit-hooks.js';
