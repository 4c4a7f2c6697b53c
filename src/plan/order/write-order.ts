// Puts a set's changes in the order that its graph asks for, within the phases and tiers of placement.ts.
import { describeRef, type ObjectRef } from '../../model/object.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { isWorkload } from '../../workloads/rollout.js';
import { type ResourceChange, startsTask } from '../change.js';
import { DEPENDS_ON, readDependsOn } from '../graph/depends-on.js';
import type { Graph } from '../graph/graph.js';
import { type Sorted, sortTopologically } from '../graph/sort.js';
import { isCrd } from '../kinds.js';
import { compareGroups, compareOrder, IN_APPLY, type Placement, placementOf, WEIGHTED_TIER } from '../placement.js';
import { backendOf } from './backends.js';
import { type Constraint, constraintsOf, type OrderOptions, type SetGraph, withChanges } from './constraints.js';

export interface Remark {
  ref: ObjectRef;
  message: string;
}

export interface Ordered {
  changes: ResourceChange[];
  /** Each cycle of `depends-on` annotations. */
  problems: Remark[];
  /** Each entry of a `depends-on` annotation that cannot be honoured. */
  warnings: Remark[];
}

export function orderChanges(changes: readonly ResourceChange[], manifests: Graph, options: OrderOptions): Ordered {
  const graph = withChanges(manifests, changes);
  const constraints = constraintsOf(changes, graph, options);
  const { order, cycles } = sortTopologically(changes, constraints);
  const isServedLate = servedLateIn(changes, graph);
  const latest = latestPlacements(order);
  const migrations = changes.filter((change) => startsTask(change) && ownPlacement(change).phase === 'predeploy');
  const placed = new Map<ResourceChange, ResourceChange>();
  const warnings = changes.flatMap((change) => unknownDependencies(change, graph));

  for (const { node: change, edges } of order) {
    const links = edges.map((edge) => ({ ...edge, target: placed.get(edge.to) ?? edge.to }));
    let placement = ownPlacement(change);
    for (const { to, target, moves, awaits, cause } of links) {
      const wanted = awaits && isServedLate(to) && compareGroups(target, IN_APPLY) < 0 ? IN_APPLY : target;
      // What has been moved takes along the objects that would have come after it.
      const follows = moves || compareGroups(ownPlacement(to), ownPlacement(change)) <= 0;
      if (!follows || compareGroups(wanted, placement) <= 0 || !mayGoTo(change, wanted, latest.get(change))) continue;
      // A migration may need it in a way that no reference shows, and a dependency that exists is likely to do.
      const passed = cause === 'depends-on' ? taskBetween(migrations, placement, wanted) : undefined;
      if (passed && to.action !== 'create') continue;
      if (passed) warnings.push(movedPast(change, passed, to));
      placement = movedTo(wanted, placement, change.directives.weight);
    }

    const awaits: ObjectRef[] = [];
    for (const { to, target, cause, ...edge } of links) {
      const gap = compareGroups(placement, target);
      const isTooEarly = gap < 0 || (edge.awaits && isServedLate(to) && compareGroups(placement, IN_APPLY) < 0);
      if (isTooEarly && cause === 'depends-on' && to.action !== 'keep')
        warnings.push(tooEarly(change, placement, target));
      const isPending = gap === 0 || (target.judgedIn === 'rollout' && placement.phase !== 'postdeploy');
      const waits = edge.awaits && isPending && !isTooEarly;
      if (waits) awaits.push(target.ref);
      const [round, step] = gap === 0 ? target.wave : [0, -1];
      const next: Placement = { ...placement, wave: waits ? [round + 1, 0] : [round, step + 1] };
      if (compareOrder(next, placement) > 0) placement = next;
    }
    const backend = backendOf(change, graph, (other) => compareOrder(placed.get(other) ?? other, placement) < 0);
    placed.set(change, { ...change, ...placement, awaits, backend });
  }

  const problems: Remark[] = [];
  for (const [dropped, ...rest] of cycles) {
    if (dropped?.cause !== 'depends-on') continue;
    if (rest.every(({ cause }) => cause === 'depends-on'))
      problems.push(aboutCycle(dropped, rest, 'Remove one of these dependencies.'));
    else warnings.push(aboutCycle(dropped, rest, `Its dependency on ${describeRef(dropped.to.ref)} is ignored.`));
  }
  return { changes: changes.map((change) => placed.get(change) ?? change), problems, warnings };
}

function ownPlacement({ object, directives }: ResourceChange): Placement {
  return placementOf(object, directives);
}

/** Whether it is a custom resource whose controller may be among the workloads that are written in `apply`. */
function servedLateIn(changes: readonly ResourceChange[], graph: SetGraph) {
  const hasWorkloads = changes.some((change) => isWorkload(change.ref) && ownPlacement(change).phase !== 'predeploy');
  return (change: ResourceChange) =>
    hasWorkloads &&
    ownPlacement(change).judgedIn === 'rollout' &&
    graph.targetsOf(change.object, 'belongs').some(isCrd);
}

/** A task stays where it is, and so does an object whose annotations place it, and all that either of them needs. */
function latestPlacements(order: Sorted<ResourceChange, Constraint>['order']): Map<ResourceChange, Placement> {
  const latest = new Map<ResourceChange, Placement>();
  for (const { node: change, edges } of order.toReversed()) {
    const { task, directives } = change;
    const own = ownPlacement(change);
    const isWeighted = directives.weight !== undefined && own.phase === 'predeploy';
    if (task || directives.phase || isWeighted) latest.set(change, own);
    const limit = latest.get(change);
    for (const { to } of edges) {
      const isLimited = limit && compareGroups(ownPlacement(to), limit) <= 0;
      if (isLimited && compareGroups(limit, latest.get(to) ?? limit) <= 0) latest.set(to, limit);
    }
  }
  return latest;
}

function taskBetween(tasks: readonly ResourceChange[], from: Placement, to: Placement): ResourceChange | undefined {
  return tasks.find((task) => compareGroups(from, task) < 0 && compareGroups(task, to) < 0);
}

function mayGoTo({ object }: ResourceChange, wanted: Placement, latest: Placement | undefined): boolean {
  // Its Services would be judged before it had pods.
  if (wanted.phase === 'postdeploy' && podSpecOf(object)) return false;
  return !latest || compareGroups(wanted, latest) <= 0;
}

function movedTo({ phase, rank }: Placement, { judgedIn }: Placement, weight = rank[1]): Placement {
  return {
    phase,
    rank: phase === 'postdeploy' && weight > rank[1] ? [WEIGHTED_TIER, weight, 0] : rank,
    wave: [0, 0],
    judgedIn: phase === 'predeploy' ? judgedIn : phase === 'postdeploy' ? phase : 'rollout',
  };
}

function unknownDependencies({ ref, object }: ResourceChange, graph: SetGraph): Remark[] {
  const { refs, invalid } = readDependsOn(object);
  const unknown = refs.filter(
    (other) => graph.find({ ...other, namespace: other.namespace || ref.namespace }).length === 0,
  );
  const place = ({ namespace }: ObjectRef) => (namespace ? ` in the namespace "${namespace}"` : '');
  return [
    ...invalid.map(
      (entry) =>
        `"${entry}" in ${DEPENDS_ON} is ignored. Write GROUP/namespaces/NAMESPACE/KIND/NAME, or GROUP/KIND/NAME.`,
    ),
    ...unknown.map(
      (other) =>
        `it depends on ${describeRef(other)}${place(other)}, which is not in the set, so davit does not wait for that.`,
    ),
  ].map((message) => ({ ref, message }));
}

function tooEarly({ ref }: ResourceChange, { phase }: Placement, target: ResourceChange): Remark {
  const message =
    `it depends on ${describeRef(target.ref)}, but is written in ${phase} before that is ready. ` +
    'Order them with davit/phase and davit/weight.';
  return { ref, message };
}

function movedPast({ ref }: ResourceChange, task: ResourceChange, target: ResourceChange): Remark {
  const message =
    `it depends on the new ${describeRef(target.ref)}, so it is written after ${describeRef(task.ref)} has run. ` +
    'If that task needs it, annotate both "davit/phase: predeploy".';
  return { ref, message };
}

function aboutCycle(first: Constraint, rest: readonly Constraint[], outcome: string): Remark {
  const members = [first.from, first.to, ...rest.map(({ to }) => to)].map(({ ref }) => describeRef(ref));
  return { ref: first.from.ref, message: `${DEPENDS_ON} makes a cycle: ${members.join(' -> ')}. ${outcome}` };
}
