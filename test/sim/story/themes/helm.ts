import { CHART } from '../../helm.js';
import type { Dice } from '../../random.js';
import { isTaskPart, type Part, type Step, type Story } from '../story.js';
import { allowTime } from './edits.js';

const [PRE, POST] = ['pre-install,pre-upgrade', 'post-install,post-upgrade'];
const POLICIES = [undefined, 'hook-succeeded', 'hook-succeeded', 'hook-failed', 'hook-succeeded,hook-failed'];

/** The tasks are Helm's hooks, in a pipe or in a chart, and a chart may find a release of Helm's to take over. */
export function helm(dice: Dice, story: Story): void {
  const { chance, pick } = dice;
  const { steps } = story;
  const isChart = chance(0.65);
  const takeOverHelm = (isChart && chance(0.55)) || undefined;
  const manner = () => ({
    weight: pick([undefined, undefined, -1, 2, 10]),
    policy: isChart ? pick(POLICIES) : undefined,
  });
  const hookOf = (name: string, hook: string) => ({ kind: pick(['Job', 'Pod']), name, hook, runMs: 200, ...manner() });
  const added: Part[] = [
    hookOf('seed', 'post-install'),
    ...(chance(0.4) ? [hookOf('schema', 'pre-install')] : []),
    ...(chance(0.3) ? [hookOf('announce', pick([PRE, `${PRE},${POST}`]))] : []),
  ];
  const migration = { hook: pick([PRE, PRE, 'pre-upgrade', 'post-install,pre-upgrade']), ...manner() };
  const check = { hook: POST, ...manner() };

  for (const [i, step] of steps.entries()) {
    const asHook = (task: Part): Part => ({
      ...task,
      ...(task.postdeploy ? check : migration),
      name: task.name.replace(/-$/, ''),
      // As under Helm, a chart's new configuration is written only after its pre-upgrade hooks.
      uses: isChart && !task.postdeploy ? undefined : task.uses,
      postdeploy: undefined,
      onChange: undefined,
    });
    const flaw = () => (chance(0.08) ? ('exit-1' as const) : undefined);
    step.parts = [
      ...added.map((part) => ({ ...part, version: i + 1, flaw: flaw() })),
      ...step.parts.map((part) => (isTaskPart(part) ? asHook(part) : part)),
    ];
    step.flags.verifyResult = undefined;
    if (isChart)
      Object.assign(step.flags, CHART, { inventory: 'shop', selector: undefined, adopt: undefined, takeOverHelm });
    for (const it of step.disturbances) it.target &&= it.target.replace(/-$/, '');
  }
  if (takeOverHelm) story.helmRevisions = drawRevisions(dice, steps[0]);
  // The first deploy of most stories is an easy one, and here it is the one that matters.
  if (!steps[0].diffFirst && chance(0.6)) disturb(dice, steps[0], takeOverHelm);
}

/** A revision that Helm has deployed, and maybe a failed one after it. */
function drawRevisions({ chance }: Dice, { parts }: Step): Part[][] {
  const lasting = parts.filter((part) => !isTaskPart(part));
  const deployed = [
    ...lasting.map(({ kind, name, version, uses, reads, replicas, probe, keep }) => {
      return { kind, name, version: chance(0.5) ? version : 0, uses, reads, replicas, probe, keep };
    }),
    { kind: 'ConfigMap', name: 'legacy', version: 0, keep: chance(0.3) || undefined },
    ...(chance(0.3)
      ? [{ kind: 'Deployment', name: 'legacy', version: 0, replicas: 1, uses: ['ConfigMap/legacy'] }]
      : []),
  ];
  return chance(0.3) ? [deployed, [...deployed, { kind: 'ConfigMap', name: 'tried', version: 0 }]] : [deployed];
}

function disturb({ between, chance, pick }: Dice, step: Step, takesOver?: boolean): void {
  const when = chance(0.5)
    ? { write: between(2, step.parts.length + 8), afterMs: pick([0, 1]) }
    : { phase: takesOver ? ('prune' as const) : ('postdeploy' as const), afterMs: between(0, pick([100, 2000])) };
  const what = pick(['sigkill', 'sigkill', 'sigterm', 'refused-write', 'lost-answer', 'unreachable']);
  const byHelm = { what: 'helm-upgrade', target: 'Secret/sh.helm.release.v1.shop.v1' };
  step.disturbances.push({ ...(takesOver && chance(0.2) ? byHelm : { what }), when });
  allowTime(step, 60_000);
}
