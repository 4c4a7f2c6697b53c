import { type Counts, judge, type Violation } from './oracle/index.js';
import { describeStory, describeTimeline } from './story/describe.js';
import { drawStory } from './story/draw.js';
import { play } from './story/play.js';
import { shrink } from './story/shrink.js';
import type { Story } from './story/story.js';

export interface Findings {
  counts: Counts;
  /** The first violation of each story that has one. */
  violations: (Violation & { seed: number })[];
}

/** Plays and judges the stories of `runs` seeds in a row. Unless it is to keep going, it stops at a violation. */
export async function runStories(firstSeed: number, runs: number, { keepGoing = false } = {}): Promise<Findings> {
  const findings: Findings = { counts: { stories: 0 }, violations: [] };
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const [violation] = judge(await play(drawStory(seed)), findings.counts);
    findings.counts.stories++;
    if (violation) findings.violations.push({ seed, ...violation });
    if (violation && !keepGoing) break;
  }
  return findings;
}

/** Violations are of one kind if they differ only in names and numbers. */
export function kindOf({ check, message }: Violation): string {
  return `${check}: ${message.replace(/\b[A-Z]\w+\/[\w-]+|\d+|converge|repeat/g, '_').slice(0, 60)}`;
}

/** The report on a violation: how to replay it, and the shortest story found that has the same kind of violation. */
export async function explain(found: Violation & { seed: number }): Promise<string> {
  const find = async (story: Story) => {
    const history = await play(story);
    return { history, violation: judge(history).find((it) => kindOf(it) === kindOf(found)) };
  };
  const story = await shrink(drawStory(found.seed), async (it) => (await find(it)).violation !== undefined);
  const { history, violation = found } = await find(story);
  return [
    `Seed ${found.seed}: ${violation.check} in ${violation.run}: ${violation.message}`,
    `Replay it with: npm run sim -- --seed ${found.seed} --runs 1`,
    '',
    'The shortened story, which two calm deploys of its last release follow ("converge" and "repeat"):',
    describeStory(story),
    '',
    'Its timeline, where * is a change in the cluster and ! is a disturbance:',
    describeTimeline(history, violation.at),
  ].join('\n');
}
