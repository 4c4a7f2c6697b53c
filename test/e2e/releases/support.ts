import { davit, exits } from '../../support/davit.js';
import { configMap } from '../../support/objects.js';
import { sandbox } from '../../support/sandbox.js';

/** A sandbox that also runs the commands that take no files. Options are those of `sandbox`. */
export async function releaseBox(options) {
  const box = await sandbox(options);
  const runWith = (env, command, ...flags) =>
    davit([command, box.namespace, box.context, '--output', 'json', ...flags], { env });
  const run = (command, ...flags) => runWith({}, command, ...flags);
  return {
    ...box,
    run,
    runWith,
    deployWith: (env, manifests, ...flags) => box.start('deploy', manifests, flags, { env }).done,
    /** What `davit history` lists. */
    releases: async (...flags) => exits(0, await run('history', ...flags)).result.releases,
    /** The version that `settings` has in the cluster. */
    version: async () => (await box.get('configmap/settings'))?.data.version,
  };
}

/** The smallest set that has versions. */
export const settings = (version, metadata = {}) => configMap('settings', { version: `${version}` }, metadata);

/** `['1 success', '2 failure']`. */
export const outline = (releases) => releases.map(({ revision, status }) => `${revision} ${status}`);

export const warningsOf = ({ events }) =>
  events.filter(({ level }) => level === 'warning').map(({ message }) => message);

export const errorsOf = ({ result }) => result.errors.map(({ message }) => message).join('\n');

/** `{ 'ConfigMap/settings': 'configured' }`, from the plan that `diff` or a dry run prints. */
export function plannedBy({ events }) {
  const changes = events.filter(({ type }) => type === 'change');
  return Object.fromEntries(changes.map(({ resource, action }) => [`${resource.kind}/${resource.name}`, action]));
}

/** The headers that the ConfigMap of the only history holds, oldest first. */
export async function headersIn(box) {
  const [{ data }] = await box.records('configmaps');
  const headers = Object.entries(data).flatMap(([key, json]) => (key.startsWith('release-') ? JSON.parse(json) : []));
  return headers.sort((a, b) => a.revision - b.revision);
}
