import { type Sim, simulate } from '../harness.js';
import { createHistory, type History } from '../oracle/history.js';
import { NEIGHBOURS, VAULT } from './neighbours.js';
import { clearTheWay, PERSON } from './people.js';
import { startStep } from './play-step.js';
import type { Story } from './story.js';

/** Plays a story, and then deploys its last release twice more, with its flaws fixed and nothing interfering. */
export async function play(story: Story): Promise<History> {
  const history = createHistory();
  await simulate(
    async (sim) => {
      history.record(sim);
      for (const object of [VAULT, ...story.neighbours.map((name) => NEIGHBOURS[name])])
        sim.cluster.create(object, 'neighbour');
      await playSteps(sim, history, story);
      await converge(sim, history, story);
    },
    { seed: story.seed },
  ).catch((error) => {
    history.breakdown = error;
  });
  return history;
}

async function playSteps(sim: Sim, history: History, { steps }: Story): Promise<void> {
  const running = [];
  for (const [i, step] of steps.entries()) {
    if (step.overlapMs === undefined) await Promise.all(running);
    await sim.sleep(step.overlapMs ?? step.pauseMs ?? 0);
    if (step.diffFirst)
      await startStep(sim, history, { ...step, disturbances: [], inputMs: 0 }, `diff-${i + 1}`, 'diff');
    running.push(startStep(sim, history, step, `deploy-${i + 1}`));
  }
  await Promise.all(running);
}

async function converge(sim: Sim, history: History, { steps }: Story): Promise<void> {
  const { parts, flags } = steps.at(-1);
  const { selector, inventory, adopt, serverSide } = flags;
  const forceConflicts = serverSide && history.actions.some(({ what }) => ['edit', 'scale', 'recreate'].includes(what));
  const step = {
    parts: parts.map(({ flaw: _, paused: __, ...part }) => part),
    flags: { selector, inventory, adopt, serverSide, forceConflicts, allowMassPrune: true },
    disturbances: [],
  };
  await sim.sleep(10);
  clearTheWay(sim.cluster, flags);
  await sim.sleep(8000);
  // A deploy that an earlier task blocks says which task to delete.
  for (let attempt = 1; attempt <= 3; attempt++) {
    const { result } = await startStep(sim, history, step, `converge-${attempt}`);
    const blocker = result.errors.find(({ message }) => message.includes('it cannot go on'))?.resource;
    if (!blocker) break;
    await sim.sleep(10);
    sim.cluster.delete(blocker.kind, blocker.name, PERSON);
    await sim.sleep(8000);
  }
  await startStep(sim, history, step, 'repeat');
}
