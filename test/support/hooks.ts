// Mocha's global fixtures: one cluster and one build of the CLI for the whole run, passed to workers in the environment.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { bundleCli, programFiles } from '../../scripts/bundle.js';
import { provideCluster } from '../cluster/provider.js';
import { CODE_CACHE } from './davit.js';
import { deleteSandboxes } from './sandbox.js';

let cluster;
let buildDir;

export async function mochaGlobalSetup() {
  buildDir = await mkdtemp(join(tmpdir(), 'davit-build-'));
  const bin = await bundleCli(buildDir);
  const files = (await programFiles(buildDir)).map((name) => join(buildDir, name));
  await execa(process.execPath, [CODE_CACHE, ...files]);
  cluster = await provideCluster();
  // Node parses all its CAs at every start if this is set, and a cluster that the tests started has a CA of its own.
  if (cluster.provider !== 'context') delete process.env.NODE_EXTRA_CA_CERTS;
  Object.assign(process.env, cluster.env, {
    // kubectl ends too soon to gain from collecting its garbage.
    GOGC: '800',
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
