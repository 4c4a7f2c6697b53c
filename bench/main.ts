// npm run bench [-- SECTION...]. RUNS sets how many runs each median is of. Exits 1 if a limit is missed.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { bundleCli } from '../scripts/bundle.js';
import { onStage } from '../scripts/demo-stage.js';
import { stealMeter } from './measure.js';
import { SECTIONS, versions } from './sections.js';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = chosen.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) {
  console.error(`There is no section "${unknown}". There are: ${Object.keys(SECTIONS).join(', ')}.`);
  process.exit(1);
}

// Each run starts cold, as in a fresh CI job.
process.env.NODE_DISABLE_COMPILE_CACHE = '1';

await onStage(async (stage) => {
  const bin = await bundleCli(join(stage.dir, 'davit'));
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}; ${await versions(stage)}`);
  for (const name of chosen) {
    const stolen = stealMeter();
    await SECTIONS[name](stage, bin);
    const percent = Math.round(stolen() * 100);
    if (percent >= 5)
      console.log(`\nThe host withheld ${percent}% of the processor meanwhile, so these times are long.`);
  }
});
