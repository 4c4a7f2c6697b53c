// Finds or starts a cluster for the tests, the demo and the benchmark. The user's current context is never used.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const CLUSTER_SCRIPT = fileURLToPath(new URL('cluster', import.meta.url));

export interface TestCluster {
  provider: 'local' | 'kind' | 'context';
  context: string;
  /** KUBECONFIG, which holds this context alone, and a PATH with kubectl on it. */
  env: Record<string, string>;
  /** Stops the cluster, if this call started it. */
  stop(): Promise<void>;
}

const NO_CLUSTER = `There is no cluster to use. Choose one:
  - run as root on Debian or Ubuntu with micromamba installed, for the built-in cluster;
  - install kind (https://kind.sigs.k8s.io), Docker and kubectl;
  - install kubectl, and set DAVIT_TEST_CONTEXT to the context of a cluster that you can spare.`;

export async function provideCluster(): Promise<TestCluster> {
  const named = process.env.DAVIT_TEST_CONTEXT;
  if (!named && (await canRunLocal())) return localCluster();
  if (await installed('kubectl')) {
    if (named) return namedContext(named);
    if (await installed('kind')) return kindCluster();
  }
  throw new Error(NO_CLUSTER);
}

export async function installed(program: string) {
  return !(await execa('sh', ['-c', 'command -v "$0"', program], { reject: false })).failed;
}

async function canRunLocal() {
  if (process.getuid?.() !== 0 || !(await installed('apt-get')) || !(await installed('micromamba'))) return false;
  return !(await execa('unshare', ['--net', '--mount', 'true'], { reject: false })).failed;
}

/** The built-in cluster. One that is already up on the port is used, and left running. */
export async function localCluster(port = process.env.CLUSTER_PORT ?? '16443'): Promise<TestCluster> {
  const run = execa({ env: { CLUSTER_PORT: port }, stderr: 'inherit' });
  const wasUp = !(await run({ reject: false })`${CLUSTER_SCRIPT} status`).failed;
  const stop = async () => {
    if (!wasUp) await run`${CLUSTER_SCRIPT} down`;
  };
  await run`${CLUSTER_SCRIPT} up`.catch(async (error) => {
    await stop();
    throw error;
  });
  const { stdout } = await run`bash -c ${'eval "$("$0" env)"; echo "$KUBECONFIG"; echo "$PATH"'} ${CLUSTER_SCRIPT}`;
  const [KUBECONFIG, PATH] = stdout.split('\n');
  return { provider: 'local', context: 'local', env: { KUBECONFIG, PATH, CLUSTER_PORT: port }, stop };
}

async function privateKubeconfig() {
  const dir = await mkdtemp(join(tmpdir(), 'davit-cluster-'));
  return { KUBECONFIG: join(dir, 'kubeconfig'), remove: () => rm(dir, { recursive: true }) };
}

async function namedContext(context: string): Promise<TestCluster> {
  const { stdout } = await execa`kubectl config view --flatten --minify --context ${context}`;
  const { KUBECONFIG, remove } = await privateKubeconfig();
  await writeFile(KUBECONFIG, stdout, { mode: 0o600 });
  return { provider: 'context', context, env: { KUBECONFIG }, stop: remove };
}

async function kindCluster(): Promise<TestCluster> {
  const name = `davit-${process.pid}`;
  const { KUBECONFIG, remove } = await privateKubeconfig();
  const kind = execa({ stderr: 'inherit' });
  await kind`kind create cluster --name ${name} --kubeconfig ${KUBECONFIG} --wait 120s`;
  const stop = async () => {
    await kind`kind delete cluster --name ${name} --kubeconfig ${KUBECONFIG}`;
    await remove();
  };
  return { provider: 'kind', context: `kind-${name}`, env: { KUBECONFIG }, stop };
}
