// npm run bench [-- SECTION...]. Exits 1 if a limit is missed.
// RUNS sets the number of runs per median. The application takes three times as many.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { bundleCli } from '../scripts/bundle.js';
import { withWorkspace } from '../scripts/workspace.js';
import { stealMeter } from './measure.js';
import { SECTIONS, versions } from './sections.js';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = chosen.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) {
  console.error(`Unknown section "${unknown}". Use one of: ${Object.keys(SECTIONS).join(', ')}.`);
  process.exit(1);
}

// Each run starts cold, as in a fresh CI job.
process.env.NODE_DISABLE_COMPILE_CACHE = '1';

await withWorkspace(async (workspace) => {
  const bin = await bundleCli(join(workspace.dir, 'davit'));
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}; ${await versions(workspace)}`);
  for (const name of chosen) {
    const stolen = stealMeter();
    await SECTIONS[name](workspace, bin);
    const percent = Math.round(stolen() * 100);
    if (percent >= 5) console.log(`\nCPU steal was ${percent}% during this section, so its times are inflated.`);
  }
});
