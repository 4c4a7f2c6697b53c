// A namespace of the test's own on the real cluster.
import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { afterTest } from './cleanup.js';
import { startDavit } from './davit.js';
import { until } from './until.js';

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

/** With `create: false`, only the name is reserved, and cleaned up. */
export async function sandbox({ create = true } = {}) {
  const namespace = uniqueName();
  const context = process.env.TEST_CONTEXT;
  const inside = (args, options) => kubectl(['--namespace', namespace, ...args], options);
  afterTest(() => kubectl(['delete', 'namespace', namespace, '--wait=false', '--ignore-not-found']));
  if (create) {
    // Pods are refused until the default ServiceAccount exists.
    await kubectl(['create', 'namespace', namespace]);
    await until(() => inside(['get', 'serviceaccount/default', '--ignore-not-found']));
  }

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
    /** `kubectl apply`. */
    apply: (manifests, ...flags) => inside(['apply', '-f', '-', ...flags], { input: toYaml(manifests) }),
    /** The live object, such as `deployment/web`, or undefined. */
    async get(ref, ...flags) {
      const json = await inside(['get', ref, '--ignore-not-found', '--output=json', ...flags]);
      return json ? JSON.parse(json) : undefined;
    },
    /** The sorted names of the live objects of a kind. */
    async names(kind, ...flags) {
      const names = await inside(['get', kind, '--output=jsonpath={.items[*].metadata.name}', ...flags]);
      return names.split(' ').filter(Boolean).sort();
    },
  };
}
