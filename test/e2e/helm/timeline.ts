// What happened in a namespace, as the cluster's watches tell it, whichever tool did it.
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { openApi, pathOf } from '../../support/api.js';
import { afterTest } from '../../support/cleanup.js';
import { connectUpstream } from '../../support/proxy-upstream.js';
import { until } from '../../support/until.js';
import { isOfChart, refOf } from './support.js';

const KINDS = ['configmaps', 'secrets', 'serviceaccounts', 'deployments', 'jobs', 'pods'];
const WRITTEN = 'objects written';

const isHook = ({ metadata }) => metadata.annotations?.['helm.sh/hook'] !== undefined;
const versionsOf = (objects) => new Map(objects.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));

function outcomeOf({ kind, metadata, spec, status }) {
  const has = (type) => status?.conditions?.some((it) => it.type === type && it.status === 'True');
  if (status?.phase === 'Succeeded' || has('Complete')) return 'succeeded';
  if (status?.phase === 'Failed' || has('Failed')) return 'failed';
  if (kind !== 'Deployment' || status.observedGeneration !== metadata.generation) return undefined;
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return counts.every((count) => count === spec.replicas) ? 'ready' : undefined;
}

/** Helm writes and prunes a chart's ordinary objects in one step, so only the first write of them has a line. */
function linesOf(events, states) {
  const lines = [];
  for (const { type, object } of events.filter(({ object }) => isOfChart(object))) {
    const { uid, deletionTimestamp } = object.metadata;
    const state = type === 'DELETED' || deletionTimestamp ? 'deleted' : outcomeOf(object);
    const changed = state && state !== states.get(uid);
    if (isHook(object)) {
      if (type === 'ADDED') lines.push(`${refOf(object)} created`);
      if (changed) lines.push(`${refOf(object)} ${state}`);
    } else if (!state && !lines.includes(WRITTEN)) lines.push(WRITTEN);
    else if (changed && state === 'ready') lines.push(`${refOf(object)} ready`);
    states.set(uid, state);
  }
  return lines;
}

/** Starts to watch. The function that it returns gives the lines since its last call, such as `Job/a succeeded`. */
export async function timeline({ namespace, context }) {
  const [request, upstream] = await Promise.all([openApi(), connectUpstream({ context })]);
  afterTest(upstream.close);
  const events = [];
  const states = new Map();

  async function watch(kind) {
    const path = pathOf(namespace, kind);
    const { items, metadata } = await request('GET', path);
    const seen = versionsOf(items);
    const url = `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`;
    const input = await upstream.send({ method: 'GET', url, headers: {} });
    const lines = createInterface({ input }).on('error', () => {});
    lines.on('line', (line) => {
      const event = JSON.parse(line);
      const { uid, resourceVersion } = event.object.metadata;
      if (event.type === 'DELETED') seen.delete(uid);
      else seen.set(uid, resourceVersion);
      events.push(event);
    });
    return () => until(async () => isDeepStrictEqual(seen, versionsOf((await request('GET', path)).items)));
  }

  const watches = await Promise.all(KINDS.map(watch));
  return async () => {
    await Promise.all(watches.map((caughtUp) => caughtUp()));
    // These kinds share one etcd, whose revision orders events across watches.
    const revision = ({ object }) => Number(object.metadata.resourceVersion);
    const inOrder = events.splice(0).sort((a, b) => revision(a) - revision(b));
    return linesOf(inOrder, states);
  };
}
