// npm run bench [-- SECTION...]. RUNS sets how many runs each median is of. Exits 1 if a limit is missed.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { bundleCli } from '../scripts/bundle.js';
import { onStage } from '../scripts/demo-stage.js';
import { SECTIONS, versions } from './sections.js';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = chosen.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) {
  console.error(`There is no section "${unknown}". There are: ${Object.keys(SECTIONS).join(', ')}.`);
  process.exit(1);
}

await onStage(async (stage) => {
  const bin = await bundleCli(join(stage.dir, 'davit'));
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}; ${await versions(stage)}`);
  for (const name of chosen) await SECTIONS[name](stage, bin);
});
