import { groupBy } from '../model/collections.js';
import type { Phase, PlanEvent } from '../model/events.js';
import { type ObjectRef, refKey, refOf } from '../model/object.js';
import { isCustomGroup } from '../model/resource-type.js';
import type { HandOver } from '../model/write.js';
import { isWorkloadOrPod } from '../workloads/rollout.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { temporariesOf } from './canary/stages.js';
import type { ResourceChange } from './change.js';
import type { HelmState } from './helm/release.js';
import { retireStages } from './helm/retire.js';
import { awaitingMigration, deleteHooksStages, secondRuns, withRoomForSecondRuns } from './hooks/stages.js';
import type { Inventory } from './inventory.js';
import type { PlanOptions } from './options.js';
import { compareGroups, type WritePhase } from './placement.js';
import type { Change, ConfirmStage, GuardOptions, Plan, Prune, Stage } from './plan.js';
import { awaitedBy, waitStages, writeStages } from './write-stages.js';

type WaitOptions = Pick<PlanOptions, 'verifyResult' | 'requireVerified' | 'stableForMs'>;

export interface DeployParts {
  changes: readonly ResourceChange[];
  rescales: readonly ResourceChange[];
  prunes: readonly Prune[];
  guards: GuardOptions;
  inventory?: Inventory;
  /** What the inventory lists and no longer exists. */
  absent: readonly ObjectRef[];
  helm?: HelmState;
  handOvers?: readonly HandOver[];
}

/** The stages of a deploy, in order. */
export function deployStages(parts: DeployParts, options: WaitOptions & Pick<PlanOptions, 'pruneEarly'>): Stage[] {
  const { changes, prunes, inventory, absent, handOvers = [] } = parts;
  const write = (phase: WritePhase) => writeStages(parts, phase, options);
  const verify = verifyAndPostdeploy(parts, options);
  const prunesEarly = options.pruneEarly && verify.length > 0;
  const look = prunesEarly || prunes.length === 0 ? [] : lookStages('prune', changes, options);
  const handOver: Stage[] = handOvers.length > 0 ? [{ type: 'hand-over', phase: 'prune', handOvers }] : [];
  const prune = [...handOver, ...pruneStages(parts, options, look)];

  const before = [...predeployStages(parts, options), ...write('create-replace'), ...write('apply')];
  const lastPhase = [...before, ...verify].at(-1)?.phase;
  const confirm = confirmStages(lastPhase, changes, options);
  const after = prunesEarly ? [...prune, ...verify, ...confirm] : [...verify, ...confirm, ...prune, ...look];
  if (!inventory) return [...before, ...after];

  // Objects are recorded before they are written, so that the inventory lists all that exists wherever a deploy stops.
  const refs = [...changes.map(({ ref }) => ref), ...handOvers.map(({ live }) => refOf(live))];
  const add: Stage = { type: 'record', inventory, add: refs, remove: [] };
  const remove: Stage[] = prunes.length === 0 && absent.length > 0 ? [{ ...add, add: [], remove: absent }] : [];
  const retire = retireStages(parts.helm, (prunesEarly && lastPhase) || 'prune');
  return [add, ...before, ...after, ...retire, ...remove];
}

function predeployStages(parts: DeployParts, options: WaitOptions): Stage[] {
  const phase = 'predeploy';
  const hooks = parts.changes.filter((change) => change.phase === phase && change.directives.hook);
  const last = hooks.sort(compareGroups).at(-1);
  if (!last) return writeStages(parts, phase, options);
  return [
    ...writeStages(parts, phase, options, (change) => compareGroups(change, last) <= 0),
    ...deleteHooksStages(parts.changes, phase, parts.guards),
    ...writeStages(parts, phase, options, (change) => compareGroups(change, last) > 0),
  ];
}

function verifyAndPostdeploy({ changes, inventory, guards }: DeployParts, options: WaitOptions): Stage[] {
  const phase = 'postdeploy';
  const all = [...changes, ...secondRuns(changes)];
  const write = (isIncluded?: (change: ResourceChange) => boolean) =>
    writeStages({ changes: all, inventory }, phase, options, isIncluded);
  const held = options.verifyResult ? awaitingMigration(changes) : undefined;
  const postdeploy = held
    ? [
        ...write((change) => compareGroups(change, held.migration) <= 0),
        ...waitStages(phase, held.late, options),
        ...write((change) => compareGroups(change, held.migration) > 0),
      ]
    : write();

  const isLater = (change: ResourceChange) => change.phase === phase || Boolean(held?.late.includes(change));
  const earlier = changes.filter((change) => !isLater(change));
  const beforePostdeploy: Stage[] =
    postdeploy.length > 0 ? [{ type: 'drain', phase }, ...lookStages(phase, earlier, options)] : [];
  return [
    ...rolloutStages(earlier, options, new Set(earlier.flatMap(awaitedBy))),
    ...(held ? [{ ...held.attempt, requireVerified: options.requireVerified }] : []),
    ...beforePostdeploy,
    ...withRoomForSecondRuns(postdeploy, guards),
    ...deleteHooksStages(changes, phase, guards),
    ...stabilityStages(phase, changes.filter(isLater), options),
  ];
}

/** The stages of a command that only waits for its changes to roll out. */
export function verifyStages(changes: readonly Change[], options: WaitOptions): Stage[] {
  return [...rolloutStages(changes, options), ...lookStages('rollout', changes, options)];
}

/** `passed` has the `refKey` of each object that has had its verdict already. */
export function rolloutStages(changes: readonly Change[], options: WaitOptions, passed = new Set<string>()): Stage[] {
  if (!options.verifyResult) return [];
  const phase = 'rollout';
  const judged = changes.filter(({ ref, judgedIn }) => judgedIn === phase && !passed.has(refKey(ref)));
  return [...waitStages(phase, judged, options), ...stabilityStages(phase, changes, options)];
}

function stabilityStages(phase: Phase, changes: readonly Change[], options: WaitOptions): Stage[] {
  const { requireVerified, stableForMs: durationMs } = options;
  const resources = changes.filter(keepsRunning).map(({ ref }) => ref);
  return durationMs && resources.length > 0
    ? [{ type: 'stability', phase, resources, durationMs, requireVerified }]
    : [];
}

function confirmStages(phase: Phase | undefined, changes: readonly Change[], options: WaitOptions): ConfirmStage[] {
  const lasting = changes.filter((change) => !mayDeleteItself(change));
  if (!phase || !options.verifyResult || lasting.length === 0) return [];
  const running = lasting.filter(keepsRunning).map(({ ref }) => ref);
  const resources = lasting.filter((change) => !keepsRunning(change)).map(({ ref }) => ref);
  return [{ type: 'confirm', phase, resources, running, requireVerified: options.requireVerified }];
}

/** A last look at the workloads alone. */
function lookStages(phase: Phase, changes: readonly Change[], options: WaitOptions): ConfirmStage[] {
  return confirmStages(phase, changes.filter(keepsRunning), options);
}

/** Whether it can break after its verdict: a workload, a Pod that is no task, or a custom resource. */
function keepsRunning(change: Change): boolean {
  const { ref, directives } = change;
  const canBreak = isWorkloadOrPod(ref) || isCustomGroup(ref.group);
  return canBreak && directives.requiredRollout !== 'none' && !mayDeleteItself(change);
}

/** A Job with a time to live, or a custom resource that is used like a task, may be gone once it has finished. So may a hook. */
function mayDeleteItself({ ref, object, directives, task }: Change): boolean {
  if (directives.hook?.deleteOn?.includes('succeeded')) return true;
  if (task || !object) return task;
  const actsAsTask = directives.phase || directives.rolloutConditions || object.metadata.generateName;
  return runsToCompletion(object) || (isCustomGroup(ref.group) && Boolean(actsAsTask));
}

function pruneStages(
  { prunes, guards, rescales, inventory, absent }: DeployParts,
  options: WaitOptions & Pick<PlanOptions, 'pruneEarly'>,
  [look]: readonly ConfirmStage[],
): Stage[] {
  if (prunes.length === 0) return [];
  const phase = 'prune';
  const stages: Stage[] = [{ type: 'prune', phase, prunes, guards, look }];
  if (inventory) stages.push({ type: 'record', phase, inventory, add: [], remove: absent });
  if (rescales.length > 0) stages.push({ type: 'apply', phase, changes: rescales });
  const judged = rescales.filter(
    ({ judgedIn }) => options.verifyResult && !(options.pruneEarly && judgedIn === 'rollout'),
  );
  return [...stages, ...waitStages(phase, judged, options)];
}

/** The `plan` event's view of the stages: each phase with the objects that it writes, prunes or judges. */
export function phasesOf({ stages }: Pick<Plan, 'stages'>): PlanEvent['phases'] {
  const resourcesOf = (stage: Stage): readonly ObjectRef[] => {
    if (stage.type === 'prune') return stage.prunes.map(({ object }) => refOf(object));
    if (stage.type === 'start-canary' || stage.type === 'canary-step')
      return temporariesOf(stage).map(({ object }) => refOf(object));
    if (stage.type === 'wait-if-ready') return stage.deployments.map(({ ref }) => ref);
    if (stage.type === 'retire') return stage.release.records.map(({ object }) => refOf(object));
    if (stage.type === 'apply' && stage.phase !== 'prune') return stage.changes.map(({ ref }) => ref);
    return stage.type === 'wait' && stage.phase === 'rollout' ? stage.resources : [];
  };
  return [...groupBy(stages, ({ phase }) => phase)].flatMap(([phase, group]) =>
    phase ? { phase, resources: group.flatMap(resourcesOf) } : [],
  );
}
