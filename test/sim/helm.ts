// Hooks, and what Helm itself leaves in a cluster.
import { gzipSync } from 'node:zlib';
import { withMetadata } from './cluster/values.js';
import { NAMESPACE } from './command.js';
import { migration } from './objects.js';

export const HELM = 'helm';
export const RELEASE = 'shop';
/** With these options, a command takes its objects for the templates of a chart. */
export const CHART = { chart: './chart', release: RELEASE };

const CLAIM = { 'meta.helm.sh/release-name': RELEASE, 'meta.helm.sh/release-namespace': NAMESPACE };

export const isHelmRecord = ({ metadata }) => metadata.labels?.owner === 'helm';
/** What davit keeps of a release that it has taken over. */
export const isRecordCopy = ({ metadata }) => metadata.name.startsWith('davit-helm-');
export const isHook = ({ metadata }) => metadata.annotations?.['helm.sh/hook'] !== undefined;
export const isClaimedByHelm = ({ metadata }) => Object.keys(CLAIM).some((key) => metadata.annotations?.[key]);
export const helmRecordsOf = (cluster) => cluster.list('Secret').filter(isHelmRecord);

/** Makes an object a hook. `names` and `policy` are lists with commas, as in the annotations. */
export function asHook(object, names: string, { weight, policy } = {}) {
  const annotations = {
    ...object.metadata.annotations,
    'helm.sh/hook': names,
    ...(weight !== undefined && { 'helm.sh/hook-weight': `${weight}` }),
    ...(policy && { 'helm.sh/hook-delete-policy': policy }),
  };
  return withMetadata(object, { annotations });
}

/** A Job that is a hook. It takes the options of `migration` and of `asHook`. */
export function hookJob(name: string, names: string, options = {}) {
  return asHook(migration(name, { kind: 'Job', phase: null, ...options }), names, options);
}

/** Creates or replaces the objects as Helm does, and records them as its next revision. It runs no hook. */
export function helmUpgrade(cluster, objects, { status = 'deployed', written = objects } = {}) {
  for (const object of written.filter((it) => !isHook(it))) {
    const { name, labels, annotations } = object.metadata;
    const marks = {
      labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { ...annotations, ...CLAIM },
    };
    const replace = (live) => ({ ...live, ...object, metadata: live.metadata });
    if (!cluster.update(object.kind, name, replace, HELM)) cluster.create(withMetadata(object, marks), HELM);
  }
  const earlier = helmRecordsOf(cluster);
  const supersede = ({ metadata }) => void Object.assign(metadata.labels, { status: 'superseded' });
  for (const { metadata } of earlier)
    if (status === 'deployed' && metadata.labels.status === 'deployed')
      cluster.update('Secret', metadata.name, supersede, HELM);
  const version = Math.max(0, ...earlier.map(({ metadata }) => Number(metadata.labels.version))) + 1;
  return cluster.create(recordOf(objects, version, status), HELM);
}

function recordOf(objects, version: number, status: string) {
  const textOf = (object) => `---\n${JSON.stringify(object)}\n`;
  const release = {
    name: RELEASE,
    namespace: NAMESPACE,
    version,
    info: { status },
    manifest: objects.flatMap((it) => (isHook(it) ? [] : textOf(it))).join(''),
    hooks: objects.filter(isHook).map((it) => ({ manifest: textOf(it) })),
  };
  const payload = gzipSync(JSON.stringify(release)).toString('base64');
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'helm.sh/release.v1',
    metadata: {
      name: `sh.helm.release.v1.${RELEASE}.v${version}`,
      labels: { owner: 'helm', name: RELEASE, status, version: `${version}` },
    },
    data: { release: Buffer.from(payload).toString('base64') },
  };
}
