// Which hooks a deploy runs, when, and in what order.
import type { Directives } from '../../model/directives.js';
import { type Manifest, problemAt } from '../../model/manifest.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { readLiveDirectives } from '../annotations.js';
import type { Notice } from '../plan.js';
import { chartDirectives, deletionDirectives, requires } from './chart.js';
import { mergeNamesakes } from './namesakes.js';
import { HELM_HOOK, type Hook, type HookPhase, isInstallOnly, type Occasion, readHook } from './read.js';
import type { Role } from './role.js';

export interface Situation {
  /** Defaults to `upgrade`. */
  occasion?: Occasion;
  /** An earlier attempt at this first deploy has left the application live. */
  isRepeated?: boolean;
  /** It is an upgrade only because of what is left of the application, such as its data. No workload is live. */
  nothingRuns?: boolean;
}

export interface ScheduleOptions extends Situation {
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
    const outcome = hook && decide(manifest, hook, occasionFor(manifest, hook, manifests, options), notices);
    if (!outcome) plain.push(manifest);
    else if ('use' in outcome) roles.set(manifest, outcome);
    else due.push(outcome);
  }

  const inOrder = due.sort(compareHooks);
  const own = new Map(inOrder.map((it, i) => [it.manifest, directivesOf(it, inOrder.slice(0, i), options)]));
  for (const [manifest, directives] of [...chartDirectives(plain, inOrder, options.occasion), ...own])
    roles.set(manifest, { use: 'deploy', directives });
  return { roles, notices: [...notices, ...mergeNamesakes(own, plain, roles)] };
}

/**
 * Where nothing runs, an upgrade starts the application as an install does, but with no seed. So a migration has to follow
 * its database, and what the pods cannot start without has to be created.
 */
function occasionFor(
  { object }: Manifest,
  { phases }: Hook,
  all: readonly Manifest[],
  options: ScheduleOptions,
): ScheduleOptions {
  if (!options.nothingRuns) return options;
  const isMigration = phases.install.join() === 'postdeploy' && phases.upgrade.join() === 'predeploy';
  const isRequired =
    isInstallOnly(object) && all.some((user) => !readHook(user.object) && requires(user.object, object));
  return isMigration || isRequired ? { ...options, occasion: 'install' } : options;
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
  // With no rollout to follow, a migration of a pipe keeps the place that it has on every other deploy.
  if (!manifest.chartPart && !verifyResult && !chosen.phase && hook.phases.upgrade.join() === 'predeploy')
    phases = ['predeploy'];
  if (manifest.chartPart && !verifyResult && phases.includes('postdeploy')) {
    const cause = 'waits for the rollout, which --no-verify-result skips';
    phases = phases.filter((phase) => phase !== 'postdeploy');
    if (phases.length === 0)
      return { use: 'skip', notice: notice('warning', `skipped, because its hook (${names.join(', ')}) ${cause}`) };
    if (runsToCompletion(manifest.object)) notices.push(notice('warning', `it runs only once: its post hook ${cause}`));
  }
  if (isKeptSecret(manifest.object, options))
    notices.push(
      notice('info', 'if the last attempt created it, it stays as it is. To change its values, delete it first'),
    );
  if (invalidWeight)
    notices.push(notice('warning', `${invalidWeight} is not a whole number, so it is ignored`, invalidWeight));
  return { manifest, hook, phases, weight: chosen.weight ?? hook.weight ?? 0 };
}

/** The application may have stored the password that an earlier attempt generated. */
function isKeptSecret(object: KubeObject, { isRepeated }: ScheduleOptions): boolean {
  return isRepeated === true && groupKind(object) === 'Secret' && isInstallOnly(object);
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

function directivesOf(due: Due, earlier: readonly Due[], options: ScheduleOptions): Directives {
  const { manifest, hook, phases, weight } = due;
  const { object, chartPart } = manifest;
  const [phase] = phases;
  const isTask = runsToCompletion(object);
  if (phase === 'apply') return { phase, ...(isTask && object.kind !== 'Pod' && { run: 'always' }) };

  const isHelms = hook.annotation === HELM_HOOK;
  const isChosen = readLiveDirectives(object).phase !== undefined;
  // Helm would wait for ever on a task whose ServiceAccount or configuration comes later in the alphabet.
  const isNeededEarlier = () =>
    earlier.some((other) => other.weight === weight && requires(other.manifest.object, object));
  const takesTurn = isHelms && (isTask || (chartPart !== undefined && !isNeededEarlier()));
  const turn = takesTurn ? earlier.length + 1 : Number(isTask);
  const isMigration = phase === 'postdeploy' && hook.phases.upgrade.includes('predeploy');
  const { deleteOn, ...deletion } = isHelms && chartPart ? deletionDirectives(object) : { deleteOn: undefined };
  return {
    phase,
    ...(hook.weight !== undefined && { weight: hook.weight }),
    ...deletion,
    ...((isKeptSecret(object, options) || (options.nothingRuns && isInstallOnly(object))) && { method: 'create' }),
    ...(isHelms && chartPart && !isChosen && phase === 'predeploy' && { inChart: 'pre-hook' }),
    hook: {
      turn,
      ...(phases.includes('postdeploy') && phase !== 'postdeploy' && { again: { weight, turn } }),
      ...(isMigration && isTask && !isChosen && { isMigration }),
      ...(deleteOn && { deleteOn }),
    },
  };
}
