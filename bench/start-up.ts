// What a run costs before it has done anything, and what the smallest deploy is made of.
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { programFiles } from '../scripts/bundle.js';
import { ROOT, type Workspace } from '../scripts/workspace.js';
import { measure, median, waitForIdleCpu } from './measure.js';
import { inNamespace } from './series.js';
import { limit, table } from './table.js';
import { toolsWith, writeChart } from './tools.js';
import { application } from './workloads.js';

const CODE_CACHE = join(ROOT, 'scripts/code-cache.cjs');

export async function startUp(workspace: Workspace, bin: string) {
  const [chart, resultFile] = ['chart', 'result.json'].map((name) => join(workspace.dir, name));
  const env = { ...workspace.env, DAVIT_RESULT_FILE: resultFile };
  const time = async (...args: string[]) => (await measure([[process.execPath, ...args]], env)).seconds * 1000;
  await writeChart(chart, application(1));
  // Only a run that requires CODE_CACHE uses these.
  await execa(process.execPath, [CODE_CACHE, ...(await programFiles(dirname(bin)))], { cwd: dirname(bin) });

  const runs = await inNamespace(workspace, async (namespace) => {
    const [[, ...deploy]] = toolsWith(bin).davit({ namespace, context: workspace.context, chart, rollouts: [] });
    await time(...deploy);
    await waitForIdleCpu();
    const all = [];
    for (let i = 0; i < 31; i++) {
      const [node, version, whole] = [await time('-e', ''), await time(bin, '--version'), await time(...deploy)];
      const work = JSON.parse(await readFile(resultFile, 'utf8')).durationMs;
      const cached = await time('--require', CODE_CACHE, ...deploy);
      all.push({ node, version: version - node, whole, loading: whole - node - work, work, compiling: whole - cached });
    }
    return all;
  });

  const typical = (part: string) => median(runs.map((run) => run[part]));
  const row = table('Start-up', 'Median milliseconds');
  row('davit --version, over bare node', limit(typical('version'), 50, 0));
  row('The unchanged application', typical('whole').toFixed(0));
  row('Of that, bare node', typical('node').toFixed(0));
  row('Loading davit, and exiting', typical('loading').toFixed(0));
  row('The work, from the start event to the result', typical('work').toFixed(0));
  row('What a code cache would save of those two', typical('compiling').toFixed(0));
}
