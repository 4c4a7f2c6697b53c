// How much of a deploy's time no tuning of davit could save: that of Node, the connection and the API server.
import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT, type Workspace } from '../scripts/workspace.js';
import { CLIENT_SIDE_MANAGER } from '../src/apply/merge/managers.js';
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

/**
 * All reads and access reviews at once, then the dry runs, then the writes. The watches, the writes of davit's own state
 * and what davit cancelled are left out.
 */
function wavesOf(recorded: ProxiedRequest[]) {
  const answered = recorded.filter(({ status, stream }) => status && !stream);
  const reads = answered.filter(({ write, dryRun }) => !write && !dryRun);
  const dryRuns = answered.filter(({ dryRun }) => dryRun);
  const writes = answered.filter(({ write, query }) => write && query.fieldManager === CLIENT_SIDE_MANAGER);
  return [
    { requests: reads.map(replayable), concurrency: reads.length },
    { requests: dryRuns.map(replayable), concurrency: CONCURRENCY },
    { requests: writes.map(replayable), concurrency: CONCURRENCY },
  ];
}

/** Release 2 of the 200 objects, with a value of its own so that the history has to store it. */
function changed(run: number) {
  const [first, ...others] = many(200)(2);
  return [{ ...first, data: { release: `2.${run}` } }, ...others];
}

const CASES = {
  'Application, unchanged': { base: application(1), next: () => application(1), writes: 0, runs: 7 * RUNS },
  '200 objects, unchanged': { base: many(200)(1), next: () => many(200)(1), writes: 0, runs: 7 * RUNS },
  '200 objects, changed': { base: many(200)(1), next: changed, writes: 200, runs: 3 * RUNS },
};

/** In turn, davit deploys `next` over `base`, and its requests for the way back are replayed. */
function besideReplay(workspace: Workspace, bin: string, { base, next, writes, runs }) {
  const { dir, context, env } = workspace;
  const [chart, file] = [join(dir, 'chart'), join(dir, 'requests.json')];
  return inNamespace(workspace, async (namespace) => {
    const commands = toolsWith(bin).davit({ namespace, context, chart, rollouts: [] });
    const deploy = async (objects, through = {}) => {
      await writeChart(chart, objects);
      await waitForIdleCpu();
      return measure(commands, { ...env, ...through });
    };
    await deploy(base);
    await deploy(next(0));
    const waves = await proxied(workspace, {}, (proxy) => deploy(base, proxy.env).then(() => wavesOf(proxy.requests)));
    assert.equal(waves[2].requests.length, writes, 'the number of writes to replay');
    const { target, credentials } = await loadUpstream({ kubeconfig: env.KUBECONFIG, context });
    const { url, ca, insecure, tlsName } = target.server;
    const { cert, key, token } = await credentials.current();
    const tls = { ca, cert, key, servername: tlsName, rejectUnauthorized: !insecure };
    const authorization = token && { authorization: `Bearer ${token}` };
    await writeFile(file, JSON.stringify({ origin: url.origin, tls, authorization, waves }), { mode: 0o600 });

    const pairs = [];
    for (let run = 1; run <= runs; run++) {
      const davit = await deploy(next(run));
      await waitForIdleCpu();
      pairs.push({ davit, replay: await measure([[process.execPath, REPLAY, file]], env) });
    }
    return { pairs, requests: waves.flatMap(({ requests }) => requests).length };
  });
}

export async function floor(workspace: Workspace, bin: string) {
  const row = table('Median seconds', 'davit', 'Its requests alone', "As a share of davit's", 'Processor', 'Requests');
  for (const [label, chosen] of Object.entries(CASES)) {
    const { pairs, requests } = await besideReplay(workspace, bin, chosen);
    const both = (figure: string) =>
      ['davit', 'replay'].map((which) => median(pairs.map((pair) => pair[which][figure])).toFixed(2));
    const share = median(pairs.map(({ davit, replay }) => replay.seconds / davit.seconds));
    row(label, ...both('seconds'), share.toFixed(2), both('cpuSeconds').join(' / '), requests);
  }
}
