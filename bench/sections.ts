// Each section prints a Markdown table, and says for each limit whether it holds.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Workspace } from '../scripts/workspace.js';
import { configMap, crd, deployment } from '../test/support/objects.js';
import { toYaml } from '../test/support/sandbox.js';
import { openTerminal } from '../test/support/tmux.js';
import { until } from '../test/support/until.js';
import { compare } from './compare.js';
import { crowded } from './crowded.js';
import { floor } from './floor.js';
import { lag } from './lag.js';
import { cpuShare, waitForIdleCpu } from './measure.js';
import { inNamespace, proxied, RUNS, repeatedly, STEPS, series } from './series.js';
import { startUp } from './start-up.js';
import { limit, table } from './table.js';
import { targetSeries } from './targets.js';
import { toolsWith, writeChart } from './tools.js';
import { application, many, withMigration } from './workloads.js';

async function scale(workspace: Workspace, bin: string) {
  const { davit } = toolsWith(bin);
  const measured = async (amount: number) => ({
    timed: await repeatedly(() => series(workspace, davit, many(amount))),
    counted: await proxied(workspace, {}, (proxy) => series(workspace, davit, many(amount), { proxy })),
  });
  const [small, large] = [await measured(200), await measured(2000)];
  const row = table('davit', '200 objects', '2,000 objects', 'Ratio', 'Peak MB', 'Requests');
  for (const [step, label] of STEPS.entries()) {
    const [few, lots] = [small.timed[step], large.timed[step]];
    const requests = `${small.counted[step].requests} / ${large.counted[step].requests}`;
    row(
      label,
      `${few.seconds.toFixed(2)} s`,
      `${lots.seconds.toFixed(2)} s`,
      limit(lots.seconds / few.seconds, 10, 1),
      limit(lots.megabytes, 300, 0),
      requests,
    );
  }
  const [ofSmall, ofLarge] = [small, large].map(({ counted }) => counted[1].apartFromLock);
  const writes = ofLarge.filter(({ write }) => write);
  const extra = ofLarge.length - ofSmall.length;
  console.log(`\nWrites of the unchanged 2,000, apart from the lock's: ${limit(writes.length, 0, 0)}`);
  console.log(`Requests beyond those of the 200, apart from the lock's: ${limit(extra, 0, 0)}`);
}

async function targets(workspace: Workspace, bin: string) {
  const small = await repeatedly(() => targetSeries(workspace, bin, 5));
  const large = await repeatedly(() => targetSeries(workspace, bin, 50));
  const row = table('davit', '5 targets', '50 targets', 'Ratio', 'Peak MB', 'Ratio');
  for (const [step, label] of STEPS.entries()) {
    const [few, lots] = [small[step], large[step]];
    row(
      label,
      `${few.seconds.toFixed(2)} s`,
      `${lots.seconds.toFixed(2)} s`,
      limit(lots.seconds / few.seconds, 10, 1),
      `${few.megabytes.toFixed(0)} / ${lots.megabytes.toFixed(0)}`,
      limit(lots.megabytes / few.megabytes, 10, 1),
    );
  }
}

async function highLatency(workspace: Workspace, bin: string) {
  const { davit } = toolsWith(bin);
  const create = async (objects, ...flags: string[]) => {
    await writeFile(join(workspace.dir, 'unrelated.yaml'), toYaml(objects));
    await workspace.kubectl('create', '-f', join(workspace.dir, 'unrelated.yaml'), ...flags);
  };
  const labels = { bench: workspace.namespace };
  const clutter = (namespace: string) =>
    create(
      Array.from({ length: 500 }, (_, i) => configMap(`unrelated-${i}`)),
      '--namespace',
      namespace,
    );
  await create(
    Array.from({ length: 200 }, (_, i) =>
      crd(`group-${i % 20}.example.com`, `Unrelated${i}`, { metadata: { labels } }),
    ),
  );
  try {
    await proxied(workspace, { latencyMs: 100 }, async (proxy) => {
      const [, unchanged] = await repeatedly(() => series(workspace, davit, application, { proxy, prepare: clutter }));
      const [, , changed] = await repeatedly(() => series(workspace, davit, many(200), { proxy, prepare: clutter }));
      const row = table('100 ms away, among 200 CRDs and 500 ConfigMaps', 'Seconds');
      row('Application, unchanged', limit(unchanged.seconds, 3));
      row('200 objects, changed', limit(changed.seconds, 8));
    });
  } finally {
    await workspace.kubectl('delete', 'crd', '--selector', `bench=${workspace.namespace}`);
  }
}

/** 2,000 objects, of which 500 Deployments wait for pods that fit no node, under the task list. */
async function idle(workspace: Workspace, bin: string) {
  const waiting = (object) =>
    object.kind === 'Deployment'
      ? deployment(object.metadata.name, { pod: { nodeSelector: { absent: 'true' } } })
      : object;
  const chart = join(workspace.dir, 'chart');
  await writeChart(chart, many(2000)(1).map(waiting));
  await inNamespace(workspace, async (namespace) => {
    const terminal = await openTerminal(workspace.dir, { env: workspace.env });
    try {
      const [command] = toolsWith(bin).davit({ namespace, context: workspace.context, chart, rollouts: [] });
      await terminal.type(`echo $$ >pid; exec ${command.join(' ')}`);
      await until(async () => /Rollout.*500 waiting/.test(await terminal.screen()), 280_000);
      await waitForIdleCpu();
      const share = await cpuShare(Number(await readFile(join(workspace.dir, 'pid'), 'utf8')), 20_000);
      table('Waiting on a terminal', 'Percent of a core')(
        '2,000 objects, 500 of them unfinished',
        limit(share * 100, 5, 1),
      );
    } finally {
      await terminal.close();
    }
  });
}

export async function versions({ env, kubectl }: Workspace): Promise<string> {
  const { clientVersion, serverVersion } = JSON.parse(await kubectl('version', '--output=json'));
  const helm = await execa('helm', ['version', '--short'], { env });
  return `Node ${process.version}, Kubernetes ${serverVersion.gitVersion}, kubectl ${clientVersion.gitVersion}, Helm ${helm.stdout}`;
}

export const SECTIONS: Record<string, (workspace: Workspace, bin: string) => Promise<void>> = {
  start: startUp,
  // The time that pods take to start varies by a second or two, so these two take more runs.
  application: compare('Application', application, { 'first deploy': 0.9, unchanged: 0.3, changed: 1 }, 3 * RUNS),
  migration: compare('With a migration', withMigration, { 'first deploy': 0.7, changed: 0.7 }, 3 * RUNS),
  many: compare('200 objects', many(200), { 'first deploy': 0.4, unchanged: 0.13, changed: 0.1 }, RUNS),
  lag,
  floor,
  scale,
  targets,
  idle,
  far: highLatency,
  // Last, because the API server keeps gigabytes of memory after it.
  crowded,
};
