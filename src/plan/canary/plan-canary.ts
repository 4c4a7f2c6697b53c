// Plans the canary of a deploy: who gets a twin, what is held back until it has passed, and each step.
import { groupBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { dig } from '../../model/json.js';
import { describeRef, refKey, refOf } from '../../model/object.js';
import { randomSuffix } from '../../model/random.js';
import type { Resource } from '../../model/resource.js';
import { setIdOf } from '../../model/scope.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { isService, selectsPodsOf } from '../../workloads/rollout.js';
import type { ResourceChange } from '../change.js';
import type { PlannedChanges } from '../changes.js';
import type { PlanOptions } from '../options.js';
import type { Notice, Prune } from '../plan.js';
import { locateIn } from '../problems.js';
import type { ClusterSnapshot } from '../snapshot.js';
import { chooseChecks, skippedCheck } from './checks.js';
import { candidatesIn } from './choose.js';
import { holdConfig, needsCopy, newValuesOf, takesCopies, usedBy } from './hold.js';
import { type CopyNames, checkRun, configCopy, deploymentTwin, expiryFor, serviceTwin } from './objects.js';
import { lateObjectsNotice, noExpiry, takenNames, unroutedWarnings } from './remarks.js';
import { checkRoom } from './room.js';
import { sized } from './shares.js';
import type { Canary, CanaryStepStage, Temporary, Twin } from './types.js';

export interface PlannedCanary {
  /** The changes of the set, with what the canary holds back moved behind it. */
  changes: readonly ResourceChange[];
  canary?: Canary;
  problems: Problem[];
  notices: Notice[];
}

export function planCanary(
  planned: PlannedChanges,
  prunes: readonly Prune[],
  snapshot: ClusterSnapshot,
  { canaryRequest: request, scope }: PlanOptions,
): PlannedCanary {
  const { dryRuns, canary: seen, leftovers = [] } = snapshot;
  if (!request || !seen) return { changes: planned.changes, problems: [], notices: [] };
  const locate = locateIn(planned.resources);
  const candidates = candidatesIn(planned.changes, dryRuns, seen.live);
  const notices = candidates.flatMap(({ change, obstacle }): Notice[] =>
    obstacle ? [{ level: obstacle.level, ...locate(change.ref, `it gets no canary, because ${obstacle.cause}.`) }] : [],
  );
  const chosen = candidates.filter(({ obstacle }) => !obstacle);
  if (chosen.length === 0) {
    if (candidates.length === 0) notices.push({ level: 'info', message: NOTHING_TO_TRY });
    notices.push(...request.checks.map((check) => skippedCheck(check, 'this deploy has no canary')));
    return { changes: planned.changes, problems: [], notices };
  }

  const marks = { setId: setIdOf(scope), id: randomSuffix(10) };
  const leaving = prunes.map(({ object }) => object);
  const { changes, warnings } = holdConfig(planned, leaving, dryRuns);
  const readers = [...request.checks, ...changes.filter(takesCopies)].map(({ object }) => object);
  const read = usedBy([...chosen.map(({ after }) => after), ...readers]);
  const copies = changes
    .filter((change) => read.has(refKey(change.ref)) && needsCopy(change, dryRuns))
    .map((change) => configCopy(change, newValuesOf(change, dryRuns), marks));
  const namesIn = new Map(
    [...groupBy(copies, ({ origin }) => origin.namespace)].map(([namespace, here]) => [
      namespace,
      copyNamesIn(here, namespace),
    ]),
  );
  const copiesFor = ({ ref }: Pick<Resource, 'ref'>) => namesIn.get(ref.namespace) ?? {};

  const twins = chosen.map(({ change, after }) => deploymentTwin(change, after, copiesFor(change), marks));
  const declared = changes.filter(({ ref }) => isService(ref));
  const served = declared.filter((service) => twins.some((twin) => serves(service, twin)));
  const services = served.map((service) => serviceTwin(service, marks));
  const refsOf = (some: readonly ResourceChange[]) => some.map(({ ref }) => ref);
  const { checks, notices: aboutChecks } = chooseChecks(request.checks, refsOf(declared), refsOf(served));
  const { sizes, durationMs } = request;
  const steps = sizes.map(
    (size, i): CanaryStepStage => ({
      ...{ type: 'canary-step', phase: 'canary', step: i + 1, steps: sizes.length, size, durationMs, services },
      twins: twins.map((twin) => sized(twin, size)),
      checks: checks.map((check) => checkRun(check, i + 1, copiesFor(check), marks)),
    }),
  );

  const namespaces = [...twins, ...copies, ...(steps[0]?.checks ?? [])].map(({ origin }) => origin.namespace);
  const expiries = [...new Set(namespaces)].flatMap((namespace) => {
    const model = twins.find(({ origin }) => origin.namespace === namespace) ?? twins[0];
    return model ? expiryFor(model, namespace, marks) : [];
  });
  // A deploy that has to wait for these plans again, and the quotas may count them until then.
  const isProvisional = leftovers.length > 0 || planned.unfinishedTasks.length > 0;
  const room = checkRoom({ steps, copies, expiries }, changes, seen);
  if (room.crowding.size > 0 && !isProvisional)
    notices.push({ level: 'warning', message: noExpiry('a quota has no Job to spare') });
  const remarks = [...warnings, ...unroutedWarnings(declared, chosen)];
  return {
    changes: changes.map((change) => withCopies(change, copies)),
    canary: {
      expiries: expiries.filter((expiry) => !room.crowding.has(expiry)),
      copies,
      steps,
      leavesEarly: room.blocksRollout || twins.some(shunsOtherPods),
    },
    problems: [
      ...takenNames([...twins, ...services], changes, seen.live, marks.setId).map((it) => locate(it.ref, it.message)),
      ...(isProvisional ? [] : room.problems),
    ],
    notices: [
      ...notices,
      ...aboutChecks,
      ...remarks.map(({ ref, message }): Notice => ({ level: 'warning', ...locate(ref, message) })),
      ...lateObjectsNotice(changes, read),
    ],
  };
}

const NOTHING_TO_TRY = 'There is no canary, because this deploy changes the pods of no Deployment.';

function serves({ ref, object }: ResourceChange, twin: Twin): boolean {
  const isAlias = dig(object, 'spec', 'type') === 'ExternalName';
  return !isAlias && ref.namespace === twin.origin.namespace && selectsPodsOf(object, twin.object);
}

function copyNamesIn(copies: readonly Temporary[], namespace: string): CopyNames {
  const here = copies.filter(({ origin }) => origin.namespace === namespace);
  return Object.fromEntries(here.map(({ origin, object }) => [describeRef(origin), refOf(object).name]));
}

function withCopies(change: ResourceChange, copies: readonly Temporary[]): ResourceChange {
  if (!takesCopies(change)) return change;
  const read = usedBy([change.object]);
  const own = copies.filter(({ origin }) => read.has(refKey(origin)));
  if (own.length === 0) return change;
  const stamps = { ...change.write.stamps, copies: copyNamesIn(own, change.ref.namespace) };
  return { ...change, write: { ...change.write, stamps } };
}

/** Its pods may then take the only nodes that the rollout's could use. */
function shunsOtherPods({ object }: Twin): boolean {
  const path = ['affinity', 'podAntiAffinity', 'requiredDuringSchedulingIgnoredDuringExecution', 0];
  return dig(podSpecOf(object), ...path) !== undefined;
}
