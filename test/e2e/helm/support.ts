import { execa } from 'execa';
import { tempDir } from '../../support/cleanup.js';
import { startDavit } from '../../support/davit.js';
import { programEnv, succeeds } from '../../support/programs.js';
import { toYaml } from '../../support/sandbox.js';
import { releaseBox } from '../releases/support.js';

/** A chart with these files, such as `{ 'templates/all.yaml': [objects] }`. Returns its directory. */
export function chartOf(files, version = '1.0.0') {
  const all = { 'Chart.yaml': { apiVersion: 'v2', name: 'shop', version }, ...files };
  return tempDir(Object.fromEntries(Object.entries(all).map(([path, content]) => [path, toYaml(content)])));
}

/** A chart whose only template holds these objects. */
export const chartWith = (...objects) => chartOf({ 'templates/all.yaml': objects });

/** The options that make a `job` or a `taskPod` a hook. Its `metadata` does so for other objects. */
export function hook(events, { weight = undefined, policy = undefined } = {}) {
  const annotations = {
    'helm.sh/hook': events,
    ...(weight !== undefined && { 'helm.sh/hook-weight': `${weight}` }),
    ...(policy && { 'helm.sh/hook-delete-policy': policy }),
  };
  return { metadata: { annotations } };
}

/** An environment with that major version of Helm first on the PATH, and none of the user's settings for it. */
export async function helmEnv(major = 4) {
  // Helm 3 has had --take-ownership since 3.17.
  const isPresent = () => succeeds('helm', ['version', '--short'], major === 3 ? /^v3\.(1[7-9]|2\d)/ : /^v4\./);
  const { PATH } = await programEnv(`helm-${major}`, [`kubernetes-helm=${major}`], { isPresent, first: true });
  const home = await tempDir();
  return {
    PATH,
    HELM_CACHE_HOME: `${home}/cache`,
    HELM_CONFIG_HOME: `${home}/config`,
    HELM_DATA_HOME: `${home}/data`,
    KUBECACHEDIR: `${home}/discovery`,
  };
}

/** A sandbox for the release `shop`, in which both davit and the tests use that major version of Helm. */
export async function chartBox(major = 4, options = undefined) {
  const [box, env] = await Promise.all([releaseBox(options), helmEnv(major)]);
  const { namespace, context } = box;
  const startChart = (command, chart, flags = [], options = {}) =>
    startDavit([command, namespace, context, '--chart', chart, '--release=shop', '--output', 'json', ...flags], {
      ...options,
      env: { ...env, ...options.env },
    });
  return {
    ...box,
    env,
    startChart,
    deployChart: (chart, ...flags) => startChart('deploy', chart, flags).done,
    /** The real Helm's stdout. */
    helm: async (...args) =>
      (await execa('helm', ['--kube-context', context, '--namespace', namespace, ...args], { env })).stdout,
    helmRecords: () => box.names('secrets', { labelSelector: 'owner=helm' }),
  };
}

export const refOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

/** Whether a chart made the object, and not the cluster, a controller, or a tool for its own records. */
export function isOfChart({ metadata: { name, ownerReferences } }) {
  return !ownerReferences && !/^(default$|kube-root-ca\.crt$|sh\.helm\.release\.|davit-|shop-inventory$)/.test(name);
}
