// davit's own share of a deploy: the time from a change in the cluster that lets it go on, to what it does next.
// Both ends are seen through the benchmark's own watches, so a lag includes the server's time for davit's write.
import { createInterface } from 'node:readline';
import type { Workspace } from '../scripts/workspace.js';
import { pathOf } from '../test/support/api.js';
import { connectUpstream } from '../test/support/proxy-upstream.js';
import { median } from './measure.js';
import { RUNS, series } from './series.js';
import { limit, table } from './table.js';
import { type Tool, toolsWith } from './tools.js';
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

/** These two are not lags. With the lag at the exit, they make up a whole deploy of the application. */
const START = "From the start to the last Deployment's write";
const PODS = 'From that write to the end of the rollout';

/** The lags of one deploy, by their names. An end that was not seen gives NaN, which misses the limit. */
function lagsOf(changes, startedAt: number, exitedAt: number): Record<string, number> {
  const firstAt = (among, test) => among.find(test)?.at ?? Number.NaN;
  const [jobs, deployments] = [changes.filter(isJob), changes.filter(isDeployment)];
  const whenBoth = (test) =>
    Math.max(
      ...['web', 'worker'].map((name) => firstAt(deployments, (it) => it.object.metadata.name === name && test(it))),
    );
  const [writtenAt, rolledOutAt] = [whenBoth(() => true), whenBoth(isRolledOut)];
  if (jobs.length === 0)
    return {
      [START]: writtenAt - startedAt,
      [PODS]: rolledOutAt - writtenAt,
      'From the end of the rollout to the exit': exitedAt - rolledOutAt,
    };

  const createdAt = firstAt(jobs, ({ type }) => type === 'ADDED');
  const ofNewJob = (test) => (change) => change.at >= createdAt && test(change);
  const deleted = jobs.find(({ type }) => type === 'DELETED');
  return {
    ...(deleted && { "From the earlier Job's deletion to the new Job": createdAt - deleted.at }),
    "From the migration's exit to the first Deployment's write":
      firstAt(deployments, () => true) - firstAt(changes, ofNewJob(hasExited)),
    'From the end of both the rollout and the Job to the exit':
      exitedAt - Math.max(rolledOutAt, firstAt(jobs, ofNewJob(isComplete))),
  };
}

/** The lags of a first deploy and of a new release. */
async function watchSeries(workspace: Workspace, upstream, tool: Tool, workload) {
  const changes = [];
  const watches = [];
  const lags: Record<string, number>[] = [];
  const prepare = async (namespace: string) => {
    for (const kind of ['pods', 'jobs', 'deployments']) {
      const url = `${pathOf(namespace, kind)}?watch=true&resourceVersion=0`;
      const input = await upstream.send({ method: 'GET', url, headers: {} });
      createInterface({ input }).on('line', (line) => changes.push({ at: performance.now(), ...JSON.parse(line) }));
      watches.push(input);
    }
  };
  const afterStep = (began: number) => {
    const own = changes.filter(({ at }) => at >= began);
    lags.push(lagsOf(own, began, performance.now()));
  };
  await series(workspace, tool, workload, { releases: [1, 2], prepare, afterStep });
  for (const watch of watches) watch.close();
  return lags;
}

export async function lag(workspace: Workspace, bin: string) {
  const upstream = await connectUpstream({ kubeconfig: workspace.env.KUBECONFIG, context: workspace.context });
  const tools = Object.values(toolsWith(bin));
  const measured = tools.map(() => []);
  try {
    for (let run = 0; run < RUNS; run++) {
      for (const workload of [application, withMigration]) {
        for (const [i, tool] of tools.entries())
          measured[i].push(...(await watchSeries(workspace, upstream, tool, workload)));
      }
    }
  } finally {
    upstream.close();
  }

  const row = table('Median milliseconds', 'davit', 'kubectl', 'Helm', "davit's greatest");
  for (const name of new Set(measured[0].flatMap(Object.keys))) {
    const [ours, ...theirs] = measured.map((all) => all.flatMap((lags) => lags[name] ?? []));
    const [typical, greatest] = [median(ours), Math.max(...ours)];
    const own = [START, PODS].includes(name)
      ? typical.toFixed(0)
      : limit(Number.isNaN(greatest) ? greatest : typical, LIMIT_MS, 0);
    row(name, own, ...theirs.map((all) => median(all).toFixed(0)), greatest.toFixed(0));
  }
}
