// Regenerates fixtures/statuses/ by putting real objects into each state that the health rules are tested on.
//   npx tsx scripts/capture-statuses.ts [part of a fixture's name]
import { mkdir, writeFile } from 'node:fs/promises';
import { connect } from '../src/kube/connect.js';
import { apiVersionOf } from '../src/model/resource-type.js';
import { provideCluster } from '../test/cluster/provider.js';
import { SCENARIOS } from '../test/health/scenarios.js';
import { until } from '../test/support/until.js';

const DIRECTORY = new URL('../fixtures/statuses/', import.meta.url);
const NAMESPACE = 'capture-statuses';
/** Fields that no rule reads. */
const UNUSED_FIELDS = new Set(
  `managedFields resourceVersion generateName finalizers blockOwnerDeletion containerID imageID podIP podIPs hostIP
  hostIPs qosClass startTime lastProbeTime started user volumeMounts volumes resources allocatedResources tolerations
  terminationMessagePath terminationMessagePolicy imagePullPolicy dnsPolicy schedulerName securityContext priority
  preemptionPolicy enableServiceLinks serviceAccount serviceAccountName revisionHistoryLimit command env affinity
  failureThreshold successThreshold timeoutSeconds periodSeconds source reportingComponent reportingInstance
  firstTimestamp fieldPath schema deployment.kubernetes.io/desired-replicas deployment.kubernetes.io/max-replicas`.split(
    /\s+/,
  ),
);
const ROUTINE = /^(Scheduled|Created|Started|Killing|Successful|Scaling)/;

const provided = await provideCluster();
const cluster = await connect({ context: provided.context, env: { ...process.env, ...provided.env } });
const { types } = await cluster.discover();
const typeOf = ({ apiVersion, kind }) => types.find((type) => type.kind === kind && apiVersionOf(type) === apiVersion);
const addressOf = ({ metadata }) => ({ namespace: metadata.namespace ?? '', name: metadata.name });
const stopping = new AbortController();
const watched = new Map();
const clusterScoped = [];

function all(like) {
  const type = typeOf(like);
  if (!watched.has(type)) {
    const objects = new Map();
    const onChange = (object, deleted) => objects[deleted ? 'delete' : 'set'](object.metadata.uid, object);
    const handlers = { onChange, onSync: (listed) => listed.map((object) => onChange(object, false)) };
    void cluster.watch(type, type.namespaced ? NAMESPACE : '', handlers, { signal: stopping.signal });
    watched.set(type, objects);
  }
  return [...watched.get(type).values()];
}

/** An object with its ReplicaSets, its pods, and the events of them all. */
function family(written) {
  const object = all(written).find(({ metadata }) => metadata.uid === written.metadata.uid);
  if (!(object?.metadata.generation >= written.metadata.generation) && written.metadata.generation) return undefined;
  const isAmong = (objects, uid) => objects.some((other) => other?.metadata.uid === uid);
  const ownedBy = (owners) => (child) => isAmong(owners, child.metadata.ownerReferences?.[0].uid);
  const replicaSets = all({ apiVersion: 'apps/v1', kind: 'ReplicaSet' }).filter(ownedBy([object]));
  const pods = all({ apiVersion: 'v1', kind: 'Pod' }).filter(ownedBy([object, ...replicaSets]));
  const events = all({ apiVersion: 'v1', kind: 'Event' }).filter(
    ({ reason, involvedObject }) =>
      !ROUTINE.test(reason) && isAmong([object, ...replicaSets, ...pods], involvedObject.uid),
  );
  return object && { object, replicaSets, pods, events };
}

async function apply(manifest) {
  const type = typeOf(manifest);
  const object = { ...manifest, metadata: { ...manifest.metadata, ...(type.namespaced && { namespace: NAMESPACE }) } };
  const stored = await cluster.patch(type, addressOf(object), 'apply', object, {
    fieldManager: 'capture',
    force: true,
  });
  if (!type.namespaced) clusterScoped.unshift(stored);
  return stored;
}

/** Returns the family once the test passes twice in a row, because one watch may lag behind another. */
function reach(written, test) {
  let last = '';
  return until(() => {
    const now = family(written);
    const isSteady = now && JSON.stringify(now) === last;
    last = JSON.stringify(now);
    return isSteady && test(now) && now;
  });
}

function trim(key, value) {
  if (UNUSED_FIELDS.has(key) || value === null) return undefined;
  if (value.kind === 'Event') return { ...value, metadata: { uid: value.metadata.uid } };
  if (value.kind !== 'Pod' || !value.status?.conditions) return value;
  const conditions = value.status.conditions.filter(({ type }) => !/^(Initialized|ContainersReady)$/.test(type));
  return { ...value, status: { ...value.status, conditions } };
}

/** One object per line, so that a regenerated file's diff stays short. */
function serialize({ object, replicaSets, pods, events }) {
  const lines = [object, ...replicaSets, ...pods, ...events].map((item) => JSON.stringify(item, trim));
  return `${lines.join('\n')}\n`;
}

try {
  await mkdir(DIRECTORY, { recursive: true });
  const namespace = await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  await until(() => all({ apiVersion: 'v1', kind: 'ServiceAccount' }).length > 0);
  const queue = Object.entries(SCENARIOS).filter(([name]) => name.includes(process.argv[2] ?? ''));
  const work = async () => {
    for (let next = queue.shift(); next; next = queue.shift()) {
      const [name, scenario] = next;
      const captured = await scenario({
        name,
        apply,
        reach,
        namespace,
        read: (like) => cluster.get(typeOf(like), addressOf(like)),
      });
      await writeFile(new URL(`${name}.jsonl`, DIRECTORY), serialize(captured));
      if (captured.object.metadata.namespace) await remove(captured.object);
      console.log(name);
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
} finally {
  stopping.abort();
  for (const object of clusterScoped) await remove(object);
  cluster.close();
  await provided.stop();
}

function remove(object) {
  return cluster.delete(typeOf(object), addressOf(object), { uid: object.metadata.uid });
}
