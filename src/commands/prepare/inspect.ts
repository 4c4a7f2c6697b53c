// Each object's health and drift, for `status`.
import type { Session } from '../../engine/session.js';
import type { ResourceResult } from '../../model/events.js';
import { type ObjectRef, refKey, refOf } from '../../model/object.js';
import type { Release } from '../../model/release.js';
import { setIdOf } from '../../model/scope.js';
import { readLiveDirectives } from '../../plan/annotations.js';
import { driftOf } from '../../plan/drift.js';
import type { Inventory } from '../../plan/inventory.js';
import type { Kinds } from '../../plan/kinds.js';
import { runsOnce } from '../../plan/rollback-scope.js';
import { planComparisons, runsPods, tasksToShow } from '../../plan/status.js';
import { previewIfAllowed } from '../../snapshot/dry-run.js';
import type { Reader } from '../../snapshot/reader.js';
import { readResources } from '../../snapshot/resources.js';
import { readTasks } from '../../snapshot/tasks.js';
import { desiredReplicas, isWorkload } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { type Members, whyUnread } from './members.js';

const IDLE = {
  verdict: 'unverified',
  reason: 'ScaledToZero',
  message: 'it is scaled to zero, and its manifest is not known',
} as const;

interface Inspected extends Members {
  kinds: Kinds;
  inventory?: Inventory;
  /** The tasks to show even if they have ended, as `Kind/name`. */
  tasks: readonly string[];
  /** Whether the live Jobs that have its names are this release's own. */
  judgesJobs: boolean;
  /** The current release, if there is one. */
  release?: Release;
}

export async function inspect(session: Session, reader: Reader, set: Inspected): Promise<ResourceResult[]> {
  const { settings, waiter } = session;
  const { resources, incomparable, kinds, inventory, release } = set;
  const [declared, earlier] = await Promise.all([
    readResources(reader, resources, kinds),
    readTasks(reader, kinds, [], settings.scope, inventory),
  ]);
  const [snapshot, observedAt, setId] = [{ ...declared, ...earlier }, performance.now(), setIdOf(settings.scope)];
  const context = { ...settings, recreate: false, setId, inventoryId: inventory?.id };
  const { changes, notices } = planComparisons(resources, snapshot, context);
  for (const { level, ...notice } of notices) session.notice(level, notice);

  const present = changes.flatMap((change) => {
    const { live } = change.write;
    return live && (set.judgesJobs || !runsToCompletion(change.object)) ? { change, live } : [];
  });
  // A Job may delete itself, and a rollback leaves that of a later release in place.
  const lasting = changes.filter(({ object }) => !runsOnce(object));
  const comparable = lasting.filter(({ ref }) => !incomparable.has(refKey(ref)));
  const tasks = tasksToShow(snapshot, setId, set.tasks);
  const common = { observedAt, written: false };
  const [glimpses, taskGlimpses, dryRuns] = await Promise.all([
    waiter.glance(
      present.map(({ change: { ref, type, object, directives }, live }) => {
        const manifest = incomparable.has(refKey(ref)) ? undefined : object;
        return { ...common, type, object: live, manifest, directives, task: false };
      }),
      rolloutOf(release),
    ),
    waiter.glance(
      tasks.map(({ type, object }) => ({
        ...common,
        type,
        object,
        directives: readLiveDirectives(object),
        task: true,
      })),
      'open',
    ),
    previewIfAllowed(session, comparable),
  ]);

  const drifts = new Map(comparable.map((change) => [change, driftOf(change, dryRuns[refKey(change.ref)])]));
  for (const change of lasting) if (!drifts.has(change)) drifts.set(change, { drift: 'unknown' });
  const unread = resources.flatMap(({ ref }) => {
    const lookup = snapshot.live[refKey(ref)];
    return lookup?.state === 'unreadable' ? { ref, drift: 'unknown' as const, message: whyUnread(lookup) } : [];
  });
  const absent = lasting.flatMap(({ ref, write }) =>
    write.live ? [] : { ref, drift: 'missing' as const, message: 'it does not exist' },
  );
  const judged = present.map(({ change, live }, i) => {
    const isIdle = incomparable.has(refKey(change.ref)) && isWorkload(live) && desiredReplicas(live) === 0;
    return row(change.ref, { ...glimpses[i], ...(isIdle && IDLE), ...drifts.get(change) });
  });
  const unjudged = [...absent, ...unread, ...set.unseen].map(({ ref, ...finding }) => {
    // A release that did not succeed may have stopped before it got to create it.
    const isOutage = finding.drift === 'missing' && runsPods(ref) && (release?.status ?? 'success') === 'success';
    return row(ref, { ...finding, ...(isOutage && { verdict: 'failed', reason: 'Deleted' }) });
  });
  return [
    ...[...judged, ...unjudged].map(release?.status === 'running' ? asUnderWay : (resource) => resource),
    ...tasks.map(({ object, state }, i) =>
      row(refOf(object), { ...taskGlimpses[i], task: state === 'stuck' ? 'pending' : state }),
    ),
  ];
}

function rolloutOf(release: Release | undefined) {
  if (release?.status === 'timeout' || release?.status === 'failure') return 'over';
  return release?.status === 'success' && release.options.verifyResult !== false ? 'done' : 'open';
}

/** What differs from a release that is being deployed has not drifted: the deploy has yet to write it. */
function asUnderWay(resource: ResourceResult): ResourceResult {
  const { drift, driftedFields: _fields, verdict, reason, ...rest } = resource;
  if (drift !== 'changed' && drift !== 'missing') return resource;
  const isUnwell = verdict === 'failed' || rest.state === 'trouble';
  return isUnwell ? { ...rest, verdict, reason } : { ...rest, state: 'waiting', message: 'not applied yet' };
}

function row(ref: ObjectRef, fields: Partial<ResourceResult>): ResourceResult {
  return { ...ref, phase: 'rollout', action: 'unchanged', ...fields };
}
