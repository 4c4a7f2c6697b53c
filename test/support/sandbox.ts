// A namespace for one test on the real cluster.
import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { openApi, pathOf } from './api.js';
import { afterTest } from './cleanup.js';
import { startDavit } from './davit.js';
import { HISTORY_OF, isRecord } from './records.js';

export function uniqueName(prefix = 'test') {
  return `${prefix}-${randomBytes(5).toString('hex')}`;
}

/** YAML text, from text, an object, or a list of either. */
export function toYaml(manifests) {
  return [manifests]
    .flat(Number.POSITIVE_INFINITY)
    .map((item) => (typeof item === 'string' ? item : stringify(item, { version: '1.1' })))
    .join('\n---\n');
}

/** The real kubectl's stdout. Options are execa's. */
export async function kubectl(args, options = {}) {
  return (await execa('kubectl', ['--context', process.env.TEST_CONTEXT, ...args], options)).stdout;
}

/** Workers inherit it from the process that loaded this first. */
process.env.TEST_RUN ??= uniqueName('run');
const RUN_LABEL = 'davit-test';
/** `deleteSandboxes` deletes the namespaces that have these. */
export const RUN_LABELS = { [RUN_LABEL]: process.env.TEST_RUN };
const WORKLOADS = ['cronjobs', 'daemonsets', 'deployments', 'jobs', 'replicasets', 'statefulsets', 'pods'];

/** Deleting a namespace costs the cluster a hundred requests, so it is done after all tests have run. */
export async function deleteSandboxes() {
  await kubectl(['delete', 'namespaces', `--selector=${RUN_LABEL}=${process.env.TEST_RUN}`, '--wait=false']);
}

/** With `create: false`, only the name is reserved, and cleaned up. */
export async function sandbox({ create = true } = {}) {
  const namespace = uniqueName();
  const context = process.env.TEST_CONTEXT;
  const request = await openApi();
  const inside = (args, options) => kubectl(['--namespace', namespace, ...args], options);
  if (create) {
    await request('POST', '/api/v1/namespaces', { metadata: { name: namespace, labels: RUN_LABELS } });
    // Pods are refused until it exists, and its controller may be busy.
    await request('POST', pathOf(namespace, 'serviceaccounts'), { metadata: { name: 'default' } });
    afterTest(async () => {
      for (const kind of WORKLOADS) await request('DELETE', `${pathOf(namespace, kind)}?propagationPolicy=Background`);
    });
  } else {
    afterTest(() => request('DELETE', `/api/v1/namespaces/${namespace}`));
  }

  async function listAll(kinds, query) {
    const lists = kinds
      .split(',')
      .map((kind) => request('GET', `${pathOf(namespace, kind)}?${new URLSearchParams(query)}`));
    return (await Promise.all(lists)).flatMap(({ apiVersion, kind, items }) =>
      items.map((item) => ({ apiVersion, kind: kind.replace(/List$/, ''), ...item })),
    );
  }

  /**
   * The live objects of kinds such as `configmaps,leases`, without the records of the release history. The query takes
   * `labelSelector` and `fieldSelector`.
   */
  const list = async (kinds, query = {}) => (await listAll(kinds, query)).filter((object) => !isRecord(object));

  /** Starts `davit <command> <namespace> <context> -f - --output json` on these manifests. */
  const start = (command, manifests, flags = [], options = {}) =>
    startDavit([command, namespace, context, '-f', '-', '--output', 'json', ...flags], {
      input: toYaml(manifests),
      ...options,
    });

  return {
    namespace,
    context,
    start,
    deploy: (manifests, ...flags) => start('deploy', manifests, flags).done,
    kubectl: (...args) => inside(args),
    /** `kubectl apply`. Validation would double its cost: pass `--validate=strict` to see what kubectl accepts. */
    apply: (manifests, ...flags) =>
      inside(['apply', '-f', '-', '--validate=false', ...flags], { input: toYaml(manifests) }),
    /** The live object, such as `deployment/web`, or undefined. */
    get: (ref) => request('GET', pathOf(namespace, ref)),
    list,
    /** Their names, sorted. */
    names: async (kinds, query = {}) => (await list(kinds, query)).map(({ metadata }) => metadata.name).sort(),
    /** The records of the release history: its headers are in `configmaps`, and its bodies in `secrets`. */
    records: (kinds = 'configmaps,secrets') => listAll(kinds, { labelSelector: HISTORY_OF }),
  };
}
