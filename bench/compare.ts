import type { Workspace } from '../scripts/workspace.js';
import { proxied, RELEASES, STEPS, series, summarize } from './series.js';
import { limit, table } from './table.js';
import { toolsWith } from './tools.js';

/** The section for one workload. `limits` has its steps, each with davit's greatest share of the faster other tool. */
export function compare(name: string, workload, limits: Record<string, number>, runs: number) {
  return async (workspace: Workspace, bin: string) => {
    const tools = Object.values(toolsWith(bin));
    const releases = Object.keys(limits).map((label) => RELEASES[STEPS.indexOf(label)]);
    const timed = tools.map(() => []);
    for (let run = 0; run < runs; run++) {
      for (const [i, tool] of tools.entries()) timed[i].push(await series(workspace, tool, workload, { releases }));
    }
    // Separate from the timed runs, because the proxy adds latency.
    const counted = [];
    for (const tool of tools)
      counted.push(await proxied(workspace, {}, (proxy) => series(workspace, tool, workload, { releases, proxy })));

    const row = table(name, 'davit', 'kubectl', 'Helm', 'davit to the faster', 'Range of runs', 'Requests', 'Peak MB');
    for (const [step, [label, most]] of Object.entries(limits).entries()) {
      const results = timed.map((all) => summarize(all)[step]);
      const [ours, ...theirs] = results.map(({ seconds }) => seconds);
      const ranges = timed.map((all) => {
        const times = all.map((steps) => steps[step].seconds);
        return `${Math.min(...times).toFixed(2)}-${Math.max(...times).toFixed(2)}`;
      });
      row(
        label,
        ...[ours, ...theirs].map((seconds) => `${seconds.toFixed(2)} s`),
        limit(ours / Math.min(...theirs), most),
        ranges.join(' / '),
        counted.map((steps) => steps[step].requests).join(' / '),
        results.map(({ megabytes }) => megabytes.toFixed(0)).join(' / '),
      );
    }
  };
}
