// The application in a namespace that is full of what others keep there, and in an empty one.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { Workspace } from '../scripts/workspace.js';
import { pathOf } from '../test/support/api.js';
import { configMap, container, deployment, podSpec, secret, taskPod } from '../test/support/objects.js';
import { connectUpstream } from '../test/support/proxy-upstream.js';
import { measure, waitForIdleCpu } from './measure.js';
import { inNamespace } from './series.js';
import { limit, table } from './table.js';
import { toolsWith, writeChart } from './tools.js';
import { application, withMigration } from './workloads.js';

const extras = [configMap('extra'), secret('extra', { token: 'benchmark-token' })];
const template = {
  apiVersion: 'v1',
  kind: 'PodTemplate',
  metadata: { name: 'task' },
  template: { spec: podSpec(container('task-runner', 'true'), { restartPolicy: 'Never' }) },
};
/** Each step's objects, or the command that it runs in place of a deploy. */
const STEPS: Record<string, { objects?: unknown[]; command?: string[] }> = {
  'First deploy': { objects: application(1) },
  Unchanged: { objects: application(1) },
  'New release': { objects: application(2) },
  'With a migration': { objects: [...withMigration(3), ...extras, template] },
  'Pruning a ConfigMap and a Secret': { objects: [...withMigration(4), template] },
  'davit run': { command: ['run', '--template', 'task'] },
  'davit status': { command: ['status'] },
};

export async function crowded(workspace: Workspace, bin: string) {
  await inNamespace(workspace, (empty) =>
    inNamespace(workspace, async (full) => {
      await fill(workspace, full);
      const row = table(
        'Among 800 Secrets of 500 kB, 3,000 finished Pods, 3,000 Events and 1,000 ReplicaSets',
        'Peak MB',
        'Usual MB',
        'Processor time',
        'As a multiple of the usual',
      );
      for (const [label, step] of Object.entries(STEPS)) {
        // One straight after the other, because the machine's speed can change within minutes.
        const usual = await take(workspace, bin, empty, step);
        const { megabytes, cpuSeconds } = await take(workspace, bin, full, step);
        const multiple = limit(cpuSeconds / usual.cpuSeconds, 3, 1);
        row(label, limit(megabytes, 150, 0), usual.megabytes.toFixed(0), `${cpuSeconds.toFixed(2)} s`, multiple);
      }
    }),
  );
}

async function take({ dir, context, env, signal }: Workspace, bin: string, namespace: string, step) {
  signal.throwIfAborted();
  const chart = join(dir, 'chart');
  if (step.objects) await writeChart(chart, step.objects);
  const commands = step.objects
    ? toolsWith(bin).davit({ namespace, context, chart, rollouts: [] })
    : [[process.execPath, bin, ...step.command, namespace, context]];
  await waitForIdleCpu();
  return measure(commands, env);
}

async function fill({ context, env, signal }: Workspace, namespace: string) {
  const upstream = await connectUpstream({ context, kubeconfig: env.KUBECONFIG });
  async function send(method: 'POST' | 'PATCH', ref: string, object: unknown) {
    signal.throwIfAborted();
    const headers = { 'content-type': method === 'POST' ? 'application/json' : 'application/merge-patch+json' };
    const body = Buffer.from(JSON.stringify(object));
    const stream = await upstream.send({ method, url: pathOf(namespace, ref), headers, body });
    const [[{ ':status': status }], answer] = await Promise.all([once(stream, 'response'), text(stream)]);
    if (status >= 300) throw new Error(`${method} ${ref} gave ${status}: ${answer}`);
  }
  const times = (length: number, make: (name: string) => Promise<void>) =>
    pLimit(16).map(
      Array.from({ length }, (_, i) => `other-${i}`),
      make,
    );

  try {
    const release = randomBytes(375_000).toString('base64');
    await times(800, (name) => send('POST', 'secrets', secret(name, { release })));
    await times(3000, async (name) => {
      // No scheduler has this name, so no kubelet sees the pod.
      const pod = { schedulerName: 'nobody' };
      await send('POST', 'pods', taskPod(name, 'true', { metadata: { labels: { 'job-name': name } }, pod }));
      await send('PATCH', `pods/${name}/status`, { status: finished() });
      await send('POST', 'events', eventAbout(namespace, name));
    });
    await times(1000, (name) =>
      send('POST', 'replicasets', { ...deployment(name, { spec: { replicas: 0 } }), kind: 'ReplicaSet' }),
    );
  } finally {
    upstream.close();
  }
}

/** As much as a kubelet reports. */
function finished() {
  const now = new Date().toISOString();
  const containerID = `containerd://${randomBytes(32).toString('hex')}`;
  const terminated = { exitCode: 0, reason: 'Completed', startedAt: now, finishedAt: now, containerID };
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    phase: 'Succeeded',
    startTime: now,
    conditions: conditions.map((type) => ({ type, status: 'False', reason: 'PodCompleted', lastTransitionTime: now })),
    containerStatuses: [{ name: 'main', image: 'busybox', imageID: 'busybox', containerID, state: { terminated } }],
  };
}

function eventAbout(namespace: string, name: string) {
  const now = new Date().toISOString();
  return {
    metadata: { name },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid: crypto.randomUUID() },
    type: 'Normal',
    reason: 'Pulled',
    message: 'Container image "busybox:1.36" already present on machine',
    source: { component: 'kubelet' },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  };
}
