// davit's own share of a deploy: the time from a change in the cluster that lets it go on, to what it does next.
// Both ends are seen through the benchmark's own watches, so a lag includes the server's time for davit's write.
import { createInterface } from 'node:readline';
import type { Workspace } from '../scripts/workspace.js';
import { pathOf } from '../test/support/api.js';
import { connectUpstream } from '../test/support/proxy-upstream.js';
import { median } from './measure.js';
import { RUNS, series } from './series.js';
import { limit, table } from './table.js';
import { toolsWith } from './tools.js';
import { application, withMigration } from './workloads.js';

const LIMIT_MS = 100;

const isJob = ({ object }) => object.kind === 'Job';
const isDeployment = ({ object }) => object.kind === 'Deployment';
const isComplete = ({ object }) => object.status.conditions?.some(({ type }) => type === 'Complete');
const hasExited = ({ type, object }) =>
  type !== 'DELETED' &&
  object.metadata.labels?.['job-name'] &&
  !object.metadata.deletionTimestamp &&
  object.status.containerStatuses?.[0].state.terminated;

function isRolledOut({ object: { metadata, spec, status } }) {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => count === spec.replicas);
}

/** The lags of one deploy, by their names. An end that was not seen gives NaN, which misses the limit. */
function lagsOf(changes, exitedAt: number): Record<string, number> {
  const firstAt = (among, test) => among.find(test)?.at ?? Number.NaN;
  const [jobs, deployments] = [changes.filter(isJob), changes.filter(isDeployment)];
  const createdAt = firstAt(jobs, ({ type }) => type === 'ADDED');
  const ofNewJob = (test) => (change) => change.at >= createdAt && test(change);
  const rolledOutAt = ['web', 'worker'].map((name) =>
    firstAt(deployments, (change) => change.object.metadata.name === name && isRolledOut(change)),
  );
  if (jobs.length === 0) return { 'The rollout is complete, to the exit': exitedAt - Math.max(...rolledOutAt) };

  const deleted = jobs.find(({ type }) => type === 'DELETED');
  const doneAt = Math.max(...rolledOutAt, firstAt(jobs, ofNewJob(isComplete)));
  return {
    ...(deleted && { 'The earlier Job is gone, to the new one': createdAt - deleted.at }),
    "The migration's container has exited, to the first Deployment's write":
      firstAt(deployments, () => true) - firstAt(changes, ofNewJob(hasExited)),
    'The rollout and the Job are complete, to the exit': exitedAt - doneAt,
  };
}

export async function lag(workspace: Workspace, bin: string) {
  const upstream = await connectUpstream({ kubeconfig: workspace.env.KUBECONFIG, context: workspace.context });
  const lags = new Map<string, number[]>();

  async function run(workload) {
    const changes = [];
    const watches = [];
    const prepare = async (namespace: string) => {
      for (const kind of ['pods', 'jobs', 'deployments']) {
        const input = await upstream.send({
          method: 'GET',
          url: `${pathOf(namespace, kind)}?watch=true&resourceVersion=0`,
          headers: {},
        });
        const lines = createInterface({ input });
        lines.on('line', (line) => changes.push({ at: performance.now(), ...JSON.parse(line) }));
        watches.push(input);
      }
    };
    const afterStep = (began: number) => {
      const own = changes.filter(({ at }) => at >= began);
      for (const [name, ms] of Object.entries(lagsOf(own, performance.now())))
        lags.set(name, [...(lags.get(name) ?? []), ms]);
    };
    await series(workspace, toolsWith(bin).davit, workload, { releases: [1, 2], prepare, afterStep });
    for (const watch of watches) watch.close();
  }

  try {
    for (let i = 0; i < 2 * RUNS; i++) for (const workload of [application, withMigration]) await run(workload);
  } finally {
    upstream.close();
  }
  const row = table('Lag', 'Median ms', 'Greatest ms', 'Times measured');
  for (const [name, all] of lags) {
    const greatest = Math.max(...all);
    row(name, limit(Number.isNaN(greatest) ? greatest : median(all), LIMIT_MS, 0), greatest.toFixed(0), all.length);
  }
}
