// How much of a deploy's time no tuning of davit could save: that of Node, the connection and the API server.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT, type Workspace } from '../scripts/workspace.js';
import type { ProxiedRequest } from '../test/support/proxy-server.js';
import { loadUpstream } from '../test/support/proxy-upstream.js';
import { measure, median, waitForIdleCpu } from './measure.js';
import { inNamespace, proxied, RUNS } from './series.js';
import { table } from './table.js';
import { toolsWith, writeChart } from './tools.js';
import { application, many } from './workloads.js';

const REPLAY = join(ROOT, 'bench/replay.cjs');
const CONCURRENCY = 32;

/** Without the precondition, which names a version that will be gone. */
function replayable({ method, path, query, headers, body, status }: ProxiedRequest) {
  const sent = body.length > 0 ? JSON.parse(body.toString()) : undefined;
  delete sent?.metadata?.resourceVersion;
  const kept = Object.entries(headers).filter(([name]) => /^(accept|content-type)/.test(name));
  return {
    headers: { ...Object.fromEntries(kept), ':method': method, ':path': `${path}?${new URLSearchParams(query)}` },
    body: JSON.stringify(sent),
    status,
  };
}

/** All reads at once, then the dry runs, then the writes. The watches and the writes of davit's own state are left out. */
function wavesOf(recorded: ProxiedRequest[]) {
  const reads = recorded.filter(({ method, stream }) => method === 'GET' && !stream);
  const checks = recorded.filter(({ method, write }) => method !== 'GET' && !write);
  const writes = recorded.filter(({ write, query }) => write && query.fieldManager === 'kubectl-client-side-apply');
  return [
    { requests: reads.map(replayable), concurrency: reads.length },
    { requests: checks.map(replayable), concurrency: CONCURRENCY },
    { requests: writes.map(replayable), concurrency: CONCURRENCY },
  ];
}

/** In turn, davit deploys release `next` over release 1, and its requests for the way back are replayed. */
function besideReplay(workspace: Workspace, bin: string, workload, next: number, runs: number) {
  const { dir, context, env } = workspace;
  const [chart, file] = [join(dir, 'chart'), join(dir, 'requests.json')];
  return inNamespace(workspace, async (namespace) => {
    const commands = toolsWith(bin).davit({ namespace, context, chart, rollouts: [] });
    const deploy = async (release: number, through = {}) => {
      await writeChart(chart, workload(release));
      await waitForIdleCpu();
      return measure(commands, { ...env, ...through });
    };
    await deploy(1);
    await deploy(next);
    const waves = await proxied(workspace, {}, (proxy) => deploy(1, proxy.env).then(() => wavesOf(proxy.requests)));
    const { target, credentials } = await loadUpstream({ kubeconfig: env.KUBECONFIG, context });
    const { url, ca, insecure, tlsName } = target.server;
    const { cert, key, token } = await credentials.current();
    const tls = { ca, cert, key, servername: tlsName, rejectUnauthorized: !insecure };
    const authorization = token && { authorization: `Bearer ${token}` };
    await writeFile(file, JSON.stringify({ origin: url.origin, tls, authorization, waves }), { mode: 0o600 });

    const pairs = [];
    for (let run = 0; run < runs; run++) {
      const davit = await deploy(next);
      await waitForIdleCpu();
      pairs.push({ davit, replay: await measure([[process.execPath, REPLAY, file]], env) });
    }
    return { pairs, requests: waves.flatMap(({ requests }) => requests).length };
  });
}

export async function floor(workspace: Workspace, bin: string) {
  const cases = {
    'Application, unchanged': await besideReplay(workspace, bin, application, 1, 7 * RUNS),
    '200 objects, changed': await besideReplay(workspace, bin, many(200), 2, 3 * RUNS),
  };
  const row = table('Median seconds', 'davit', 'Its requests alone', "As a share of davit's", 'Processor', 'Requests');
  for (const [label, { pairs, requests }] of Object.entries(cases)) {
    const both = (figure: string) =>
      ['davit', 'replay'].map((which) => median(pairs.map((pair) => pair[which][figure])).toFixed(2));
    const share = median(pairs.map(({ davit, replay }) => replay.seconds / davit.seconds));
    row(label, ...both('seconds'), share.toFixed(2), both('cpuSeconds').join(' / '), requests);
  }
}
