// Which hooks a deploy runs, when, and in what order.
import { groupBy } from '../../model/collections.js';
import type { Directives } from '../../model/directives.js';
import type { Problem } from '../../model/errors.js';
import { type Manifest, problemAt } from '../../model/manifest.js';
import { groupKind, refKey, refOf } from '../../model/object.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { readLiveDirectives } from '../annotations.js';
import type { Notice } from '../plan.js';
import { chartDirectives, deletionDirectives, requires } from './chart.js';
import { HELM_HOOK, type Hook, type HookPhase, type Occasion, readHook } from './read.js';

/** What the hooks of the set mean for one manifest. An object that is `merged` is written in another's name. */
export type Role =
  | { use: 'deploy'; directives: Directives }
  | { use: 'skip'; notice: Notice }
  | { use: 'refuse'; problem: Problem }
  | { use: 'merged' };

export interface ScheduleOptions {
  /** Defaults to `upgrade`. */
  occasion?: Occasion;
  verifyResult?: boolean;
}

/** A hook that this deploy runs. */
export interface Due {
  manifest: Manifest;
  hook: Hook;
  phases: HookPhase[];
  weight: number;
}

export function scheduleHooks(manifests: readonly Manifest[], options: ScheduleOptions) {
  const roles = new Map<Manifest, Role>();
  const notices: Notice[] = [];
  const due: Due[] = [];
  const plain: Manifest[] = [];

  for (const manifest of manifests) {
    const hook = readHook(manifest.object, manifest.chartPart !== undefined);
    const outcome = hook && decide(manifest, hook, options, notices);
    if (!outcome) plain.push(manifest);
    else if ('use' in outcome) roles.set(manifest, outcome);
    else due.push(outcome);
  }

  const inOrder = due.sort(compareHooks);
  const own = new Map(inOrder.map((it) => [it.manifest, directivesOf(it, inOrder, options)]));
  for (const [manifest, directives] of [...chartDirectives(plain, inOrder, options.occasion), ...own])
    roles.set(manifest, { use: 'deploy', directives });
  mergeNamesakes(own, plain, roles);
  return { roles, notices };
}

function decide(manifest: Manifest, hook: Hook, options: ScheduleOptions, notices: Notice[]): Due | Role {
  const { occasion = 'upgrade', verifyResult = true } = options;
  const { annotation, names, unknown, invalidWeight } = hook;
  const notice = (level: Notice['level'], message: string, key = annotation): Notice => ({
    level,
    ...problemAt(manifest, ['metadata', 'annotations', key], message),
  });
  const chosen = readLiveDirectives(manifest.object);
  if (unknown && !chosen.phase) {
    const message = `${annotation} has no hook "${unknown.name}". Use one of: ${unknown.choices.join(', ')}.`;
    return { use: 'refuse', problem: problemAt(manifest, ['metadata', 'annotations', annotation], message) };
  }

  let phases = chosen.phase ? [chosen.phase] : hook.phases[occasion];
  if (phases.length === 0) return { use: 'skip', notice: notice('info', whySkipped(hook)) };
  if (manifest.chartPart && !verifyResult && phases.includes('postdeploy')) {
    const cause = 'waits for the rollout, which --no-verify-result skips';
    phases = phases.filter((phase) => phase !== 'postdeploy');
    if (phases.length === 0)
      return { use: 'skip', notice: notice('warning', `skipped, because its hook (${names.join(', ')}) ${cause}`) };
    if (runsToCompletion(manifest.object)) notices.push(notice('warning', `it runs only once: its post hook ${cause}`));
  }
  if (invalidWeight)
    notices.push(notice('warning', `${invalidWeight} is not a whole number, so it is ignored`, invalidWeight));
  return { manifest, hook, phases, weight: chosen.weight ?? hook.weight ?? 0 };
}

function whySkipped({ names, phases }: Hook): string {
  const when = phases.install.length > 0 ? 'runs only on a first deploy' : 'does not run on a first deploy';
  const cause = phases.install.length + phases.upgrade.length > 0 ? when : 'is not part of a deploy';
  return `skipped, because its hook (${names.join(', ')}) ${cause}`;
}

/** Helm's order: by weight, then by the bytes of the name, then by kind. */
function compareHooks(first: Due, second: Due): number {
  const [a, b] = [first.manifest.object, second.manifest.object];
  const [nameA = '', nameB = ''] = [a.metadata.name, b.metadata.name];
  const kindOrder = (kind: string) => ['Pod', 'Job'].indexOf(kind);
  return (
    first.weight - second.weight ||
    Number(nameA > nameB) - Number(nameA < nameB) ||
    kindOrder(a.kind) - kindOrder(b.kind)
  );
}

function directivesOf(due: Due, inOrder: readonly Due[], { occasion }: ScheduleOptions): Directives {
  const { manifest, hook, phases, weight } = due;
  const { object, chartPart } = manifest;
  const [phase] = phases;
  const isTask = runsToCompletion(object);
  if (phase === 'apply') return { phase, ...(isTask && object.kind !== 'Pod' && { run: 'always' }) };

  const isHelms = hook.annotation === HELM_HOOK;
  const isChosen = readLiveDirectives(object).phase !== undefined;
  const position = inOrder.indexOf(due);
  // Helm would wait for ever on a task whose ServiceAccount or configuration comes later in the alphabet.
  const isNeededEarlier = inOrder
    .slice(0, position)
    .some((other) => other.weight === weight && requires(other.manifest.object, object));
  const takesTurn = isHelms && (isTask || (chartPart !== undefined && !isNeededEarlier));
  const turn = takesTurn ? position + 1 : Number(isTask);
  const isMigration = occasion === 'install' && phase === 'postdeploy' && hook.phases.upgrade.includes('predeploy');
  const { deleteOn, ...deletion } = isHelms && chartPart ? deletionDirectives(object) : { deleteOn: undefined };
  return {
    phase,
    ...(hook.weight !== undefined && { weight: hook.weight }),
    ...deletion,
    ...(isHelms && chartPart && !isChosen && phase === 'predeploy' && { inChart: 'pre-hook' }),
    hook: {
      turn,
      ...(phases.includes('postdeploy') && phase !== 'postdeploy' && { again: { weight, turn } }),
      ...(isMigration && isTask && !isChosen && { isMigration }),
      ...(deleteOn && { deleteOn }),
    },
  };
}

/** Helm lets a pre hook share its name with a post hook, or with an object that then takes its place. */
function mergeNamesakes(hooks: Map<Manifest, Directives>, plain: readonly Manifest[], roles: Map<Manifest, Role>) {
  if (hooks.size === 0) return;
  const keyOf = ({ object }: Manifest) => refKey(refOf(object));
  const named = [...hooks.keys(), ...plain].filter(({ object }) => object.metadata.name !== undefined);
  for (const [first, second, third] of groupBy(named, keyOf).values()) {
    if (!first || !second || third) continue;
    const [pre, other] = hooks.get(first)?.phase === 'predeploy' ? [first, second] : [second, first];
    const [early, late] = [hooks.get(pre), hooks.get(other)];
    if (early?.phase !== 'predeploy' || !early.hook || early.hook.again) continue;
    if (late?.phase === 'postdeploy' && late.hook) {
      const again = { object: other.object, weight: late.weight ?? 0, turn: late.hook.turn };
      roles.set(pre, { use: 'deploy', directives: { ...early, hook: { ...late.hook, turn: early.hook.turn, again } } });
      roles.set(other, { use: 'merged' });
    } else if (!late && !runsToCompletion(pre.object) && groupKind(pre.object) !== 'Pod') {
      const { phase, weight, inChart, hook } = early;
      roles.set(other, { use: 'deploy', directives: { phase, weight, inChart, hook: { turn: hook.turn } } });
      roles.set(pre, { use: 'merged' });
    }
  }
}
