import { coherent } from './manifests.js';
import type { Sequel, Step, Story } from './story.js';

/** Drops one thing after another from a story, for as long as it `stillFails`. */
export async function shrink(story: Story, stillFails: (story: Story) => Promise<boolean>): Promise<Story> {
  let smallest = story;
  for (let hasShrunk = true; hasShrunk; ) {
    hasShrunk = false;
    let candidates = smallerStories(smallest);
    for (let i = 0; i < candidates.length; ) {
      if (await stillFails(candidates[i])) {
        [smallest, hasShrunk] = [candidates[i], true];
        candidates = smallerStories(smallest);
      } else i++;
    }
  }
  return smallest;
}

function smallerStories(story: Story): Story[] {
  const { steps, neighbours } = story;
  const names = new Set(steps.flatMap(({ parts }) => parts.map(({ name }) => name)));
  const flags = new Set(steps.flatMap(({ flags }) => Object.keys(flags)));
  const smaller = [
    ...withoutOne(steps),
    ...[...names].map((name) => steps.map((it) => ({ ...it, parts: it.parts.filter((part) => part.name !== name) }))),
    ...[...flags].map((flag) => steps.map((it) => ({ ...it, flags: without(it.flags, flag) }))),
    ...steps.flatMap((step, i) => smallerSteps(step).map((it) => steps.with(i, it))),
  ];
  return [
    ...smaller.filter(makesSense).map((steps) => ({ ...story, steps })),
    ...(story.moreNodes ? [without(story, 'moreNodes')] : []),
    ...(story.helmRevisions ? smallerHelm(story) : []),
    ...withoutOne(neighbours).map((neighbours) => ({ ...story, neighbours })),
  ];
}

function smallerHelm(story: Story): Story[] {
  const [deployed, failed] = story.helmRevisions;
  const smaller = failed ? [deployed] : withoutOne(deployed).map(coherent);
  return [without(story, 'helmRevisions'), ...smaller.map((parts) => ({ ...story, helmRevisions: [parts] }))];
}

/** Ownership flags are dropped only from all steps at once, since a switch needs `adopt` and no overlap. */
function smallerSteps(step: Step): Step[] {
  const { parts, flags, disturbances, sequels = [] } = step;
  return [
    ...withoutOne(disturbances).map((disturbances) => ({ ...step, disturbances })),
    ...withoutOne(step.checks ?? []).map((checks) => ({ ...step, checks })),
    ...withoutOne(sequels).map((sequels) => ({ ...step, sequels })),
    ...sequels.flatMap((it, i) => smallerSequels(it).map((it) => ({ ...step, sequels: sequels.with(i, it) }))),
    ...withoutOne(parts).map((parts) => ({ ...step, parts: coherent(parts) })),
    ...withoutOneKey(flags, ['selector', 'inventory', 'adopt', 'chart', 'release']).map((flags) => ({
      ...step,
      flags,
    })),
    ...withoutOneKey(step, ['parts', 'flags', 'disturbances']),
    ...parts.flatMap((part, i) =>
      withoutOneKey(part, ['kind', 'name']).map((it) => ({ ...step, parts: parts.with(i, it) })),
    ),
  ];
}

function smallerSequels(sequel: Sequel): Sequel[] {
  return [
    ...withoutOne(sequel.disturbances).map((disturbances) => ({ ...sequel, disturbances })),
    ...withoutOneKey(sequel.flags, []).map((flags) => ({ ...sequel, flags })),
    ...withoutOneKey(sequel, ['command', 'flags', 'disturbances']),
  ];
}

function makesSense(steps: Step[]): boolean {
  const setOf = ({ flags }: Step) => `${flags.selector} ${flags.inventory}`;
  return (
    steps.length > 0 &&
    steps.every((step, i) => {
      const earlier = steps.slice(0, i);
      const lacksAdopt = !step.flags.inventory && !step.flags.adopt && earlier.some(({ flags }) => flags.inventory);
      const overlapsSwitch = step.overlapMs !== undefined && i > 0 && setOf(step) !== setOf(steps[i - 1]);
      const { chart, release, inventory } = step.flags;
      const isHalfChart = (chart || release) && !(chart && release && inventory);
      return (
        step.parts.length > 0 &&
        !isHalfChart &&
        !lacksAdopt &&
        !overlapsSwitch &&
        (!step.flags.canary || step.flags.canaryForMs)
      );
    })
  );
}

const withoutOne = (items) => items.map((_, i) => items.toSpliced(i, 1));
const without = (object, key) => Object.fromEntries(Object.entries(object).filter(([other]) => other !== key));
const withoutOneKey = (object, needed) =>
  Object.keys(object).flatMap((key) => (needed.includes(key) ? [] : without(object, key)));
