import { type Sim, simulate } from '../harness.js';
import { helmUpgrade } from '../helm.js';
import { EXPIRY_MS } from '../oracle/checks/canary-remains.js';
import { createHistory, type History } from '../oracle/history.js';
import { planFile } from '../review.js';
import { runFinalizers } from './finalizers.js';
import { manifestOf } from './manifests.js';
import { NEIGHBOURS, VAULT } from './neighbours.js';
import { clearTheWay, PERSON } from './people.js';
import { playSequel, setFlagsOf } from './play-sequel.js';
import { startStep } from './play-step.js';
import type { Part, Step, Story } from './story.js';

/** Plays a story, and then deploys its last release twice more, with its flaws fixed and nothing interfering. */
export async function play(story: Story): Promise<History> {
  const history = createHistory();
  await simulate(
    async (sim) => {
      for (const name of story.moreNodes ?? []) sim.cluster.addNode(name);
      history.record(sim);
      for (const object of [VAULT, ...story.neighbours.map((name) => NEIGHBOURS[name])])
        sim.cluster.create(object, 'neighbour');
      const stopFinalizers = runFinalizers(sim.cluster);
      if (story.helmRevisions) await installWithHelm(sim, story);
      await playSteps(sim, history, story);
      await converge(sim, history, story);
      if (story.inspects) await inspect(sim, history, story, 'status');
      if (history.canary.allAt(sim.now()).length > 0) await sim.sleep(EXPIRY_MS);
      stopFinalizers();
    },
    { seed: story.seed },
  ).catch((error) => {
    history.breakdown = error;
  });
  return history;
}

async function installWithHelm(sim: Sim, { helmRevisions }: Story): Promise<void> {
  for (const [i, parts] of helmRevisions.entries()) {
    const objects = parts.map((part) => manifestOf(part, parts));
    helmUpgrade(sim.cluster, objects, { status: i === 0 ? 'deployed' : 'failed' });
  }
  await sim.sleep(8000);
}

async function playSteps(sim: Sim, history: History, { steps }: Story): Promise<void> {
  const running = [];
  for (const [i, step] of steps.entries()) {
    if (step.overlapMs === undefined) await Promise.all(running);
    await sim.sleep(step.overlapMs ?? step.pauseMs ?? 0);
    const file = planFile();
    if (step.diffFirst) {
      const diff = { ...step, options: { ...step.flags, ...file.saving }, disturbances: [], inputMs: 0 };
      await startStep(sim, history, diff, `diff-${i + 1}`, 'diff');
    }
    const isAlone = step.disturbances.length === 0 && !step.sequels && steps[i + 1]?.overlapMs === undefined;
    const options = { ...step.flags, ...(file.text && isAlone && file.deploying()) };
    running.push(startStep(sim, history, { ...step, options }, `deploy-${i + 1}`));
    if (steps[i + 1]?.overlapMs !== undefined) continue;
    for (const [j, sequel] of (step.sequels ?? []).entries()) {
      if (sequel.overlapMs === undefined) await Promise.all(running);
      await sim.sleep(sequel.overlapMs ?? sequel.pauseMs ?? 0);
      await playSequel(sim, history, step, sequel, `${i + 1}.${j + 1}`);
    }
    if (!step.followUp || step.sequels) continue;
    const [{ result }] = (await Promise.all(running)).slice(-1);
    if (result?.status === 'success') await followUp(sim, history, step, `${step.followUp}-${i + 1}`);
  }
  await Promise.all(running);
}

async function followUp(sim: Sim, history: History, step: Step, name: string): Promise<void> {
  const { stableForMs, timeoutMs, globalTimeoutMs, failureGraceMs } = step.flags;
  const parts = step.parts.filter((it) => it.kind === 'Deployment' && !it.paused && sim.cluster.get(it.kind, it.name));
  const deployments = step.followUp === 'restart' ? parts.map(({ name }) => name) : undefined;
  const flags = { stableForMs, timeoutMs, globalTimeoutMs, failureGraceMs, ...(deployments && { deployments }) };
  const disturbances = step.disturbances.filter(({ when }) => when.phase === 'rollout');
  if (parts.length > 0)
    await startStep(sim, history, { parts, release: step.parts, flags, disturbances }, name, step.followUp);
}

function inspect(sim: Sim, history: History, { steps }: Story, command: string) {
  return startStep(sim, history, { parts: [], flags: setFlagsOf(steps.at(-1)), disturbances: [] }, command, command);
}

const FAILINGS = ['flaw', 'paused', 'fatal', 'crashAfterMs', 'unreadyAfterMs', 'startMs', 'deadlineSeconds'];
const fixed = (part: Part) => Object.fromEntries(Object.entries(part).filter(([key]) => !FAILINGS.includes(key)));

async function converge(sim: Sim, history: History, story: Story): Promise<void> {
  const { parts, checks, flags } = story.steps.at(-1);
  const { selector, inventory, adopt, serverSide, restartOnConfigChange, chart, release, takeOverHelm } = flags;
  const source = { chart, release, takeOverHelm };
  const forceConflicts = serverSide && history.actions.some(({ what }) => ['edit', 'scale', 'recreate'].includes(what));
  const step = {
    parts: parts.map(fixed),
    checks,
    flags: {
      ...source,
      selector,
      inventory,
      adopt,
      serverSide,
      restartOnConfigChange,
      forceConflicts,
      allowMassPrune: true,
    },
    disturbances: [],
  };
  await sim.sleep(10);
  clearTheWay(sim.cluster, flags);
  await sim.sleep(8000);
  if (story.inspects) await inspect(sim, history, story, 'history');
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
