// npm run sim -- [--seed N] [--runs N] [--jobs N] [--keep-going]
import '../support/v8-flags.js';
import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { explain, type Findings, kindOf, runStories } from './stories.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    runs: { type: 'string', default: '1000' },
    jobs: { type: 'string', default: '1' },
    'keep-going': { type: 'boolean', default: false },
    worker: { type: 'boolean', default: false },
  },
});
const [seed, runs, jobs] = [wholeNumber('seed', 0), wholeNumber('runs', 1), wholeNumber('jobs', 1)];
const keepGoing = values['keep-going'];

if (values.worker) process.send(await timed(), () => process.disconnect());
else await report(jobs === 1 ? [await timed()] : await Promise.all(shares().map(inWorker)));

function wholeNumber(flag: string, least: number): number {
  if (/^\d+$/.test(values[flag]) && Number(values[flag]) >= least) return Number(values[flag]);
  console.error(`--${flag} has to be a whole number, ${least} or more.`);
  return process.exit(2);
}

async function timed() {
  const before = process.cpuUsage();
  const findings = await runStories(seed, runs, { keepGoing });
  const { user, system } = process.cpuUsage(before);
  return { ...findings, cpuMs: (user + system) / 1000 };
}

function shares(): [first: number, length: number][] {
  const size = Math.ceil(runs / jobs);
  return Array.from({ length: Math.ceil(runs / size) }, (_, i) => [seed + i * size, Math.min(size, runs - i * size)]);
}

function inWorker([first, length]): Promise<Findings> {
  const args = ['--worker', `--seed=${first}`, `--runs=${length}`, ...(keepGoing ? ['--keep-going'] : [])];
  return new Promise((resolve, reject) => {
    fork(fileURLToPath(import.meta.url), args)
      .on('message', resolve)
      .on('close', (code) => reject(new Error(`The worker for seeds from ${first} exited with ${code}.`)));
  });
}

async function report(results): Promise<void> {
  const counts = {};
  for (const [what, n] of results.flatMap((it) => Object.entries(it.counts))) counts[what] = (counts[what] ?? 0) + n;
  const violations = results.flatMap((it) => it.violations);
  const cpuMs = results.reduce((sum, it) => sum + it.cpuMs, 0) / counts.stories;

  if (violations.length === 0) {
    for (const what of Object.keys(counts).sort()) console.log(`${String(counts[what]).padStart(8)}  ${what}`);
  } else if (keepGoing) {
    for (const kind of [...new Set(violations.map(kindOf))].sort()) {
      const seeds = violations.filter((it) => kindOf(it) === kind).map((it) => it.seed);
      console.log(`${String(seeds.length).padStart(6)}  ${kind} (seeds ${seeds.slice(0, 5).join(', ')})`);
    }
  } else console.log(await explain(violations[0]));
  console.log(`\n${counts.stories} stories, ${violations.length} with a violation, ${cpuMs.toFixed(1)} ms of CPU each`);
  process.exitCode = violations.length > 0 ? 1 : 0;
}
