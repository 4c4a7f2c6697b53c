// Prints the files of the cluster suite in the order in which they should start.
import { readdirSync } from 'node:fs';

/** These take long and mostly wait for pods or timers. Side by side, or at the end, they would leave the CPU idle. */
const WAITING =
  /\/(add-ons|canary|config|crash|faults|lock-expiry|restart|starter|tasks|tutorial|verdicts|wait|webhook)\b/;
/** They all start within this share of the run. */
const EARLY = 0.7;

const e2e = readdirSync('test/e2e', { recursive: true }).filter((name) => name.endsWith('.test.ts'));
const files = ['test/contract/real.test.ts', ...e2e.sort().map((name) => `test/e2e/${name}`)];
const spread = (group, share) => group.map((file, i) => ({ file, at: (share * i) / group.length }));

const waiting = files.filter((file) => WAITING.test(file));
const others = files.filter((file) => !WAITING.test(file));
for (const { file } of [...spread(waiting, EARLY), ...spread(others, 1)].sort((a, b) => a.at - b.at)) console.log(file);
