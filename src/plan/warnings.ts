// What a plan will do that its author may not expect.

import { hasCorruptLastApplied } from '../apply/merge/last-applied.js';
import { isAggregatedRole } from '../apply/merge/placeholders.js';
import { groupBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { dig, digObjects } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import { describeRef, refKey, refOf } from '../model/object.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { isWorkload } from '../workloads/rollout.js';
import { isJob } from '../workloads/task-ending.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { isWorkflow, workflowState } from '../workloads/workflow.js';
import { isAutoscaler, scaledNameOf, scales } from './autoscalers.js';
import type { ResourceChange } from './change.js';
import { isRecreatedImmutable } from './config/consumers.js';
import { SYNC_WAVE } from './hooks/read.js';
import { ignoredChanges, ignoredRemovals } from './ignored-changes.js';
import type { Prune } from './plan.js';
import { type Locate, NATIVE_SIDECARS } from './problems.js';
import type { DryRunResult } from './snapshot.js';

interface Evidence {
  serverSide: boolean;
  rollbackOnFailure?: boolean;
  fieldManager?: string;
  dryRuns: Readonly<Record<string, DryRunResult>>;
}

export function changeWarnings(
  changes: readonly ResourceChange[],
  { fieldManager, dryRuns, ...options }: Evidence,
  locate: Locate,
): Problem[] {
  const autoscalers = groupBy(changes.filter(isAutoscaler), ({ object }) => scaledNameOf(object));
  return changes.flatMap((change) => {
    const autoscaler = autoscalers.get(change.ref.name)?.find(({ object }) => scales(object, change));
    const dryRun = dryRuns[refKey(change.ref)];
    const stored = dryRun?.state === 'accepted' ? dryRun.written.object : undefined;
    return [
      ...checksFor(change, autoscaler, options).flatMap(([applies, message, path = []]) =>
        applies ? { message, path } : [],
      ),
      ...ignoredRemovals(change, stored, fieldManager),
      ...(stored ? ignoredChanges(change, stored, fieldManager) : []),
    ].map(({ message, path }) => locate(change.ref, message, path));
  });
}

type Check = [applies: unknown, message: string, path?: FieldPath];

function checksFor(
  change: ResourceChange,
  autoscaler: ResourceChange | undefined,
  { serverSide, rollbackOnFailure }: Pick<Evidence, 'serverSide' | 'rollbackOnFailure'>,
): Check[] {
  const { object, write, directives } = change;
  const { annotations = {} } = object.metadata;
  const isInRollout = change.judgedIn === 'rollout' && change.phase !== 'predeploy';
  const retriesPods = Number(dig(object, 'spec', 'backoffLimit')) > 0 && podSpecOf(object)?.restartPolicy === 'Never';
  return [
    [
      autoscaler && dig(object, 'spec', 'replicas') !== undefined,
      `${autoscaler && describeRef(autoscaler.ref)} scales it, and every deploy resets "replicas". Remove that line; the live count is kept.`,
      ['spec', 'replicas'],
    ],
    [
      write.method === 'server-side' && !serverSide,
      'too large for the last-applied annotation, so it is applied server-side',
    ],
    [
      write.live && hasCorruptLastApplied(write.live),
      'its last-applied annotation is corrupt, so this deploy removes no field from it',
    ],
    [
      rollbackOnFailure && change.reason === 'Recreate' && isWorkload(change.ref),
      'it is recreated, so its old pods stop first. If an immutable field changes, --rollback-on-failure cannot bring them back.',
    ],
    [
      isRecreatedImmutable(change),
      'it is immutable, so nodes go on serving the copy that they have cached. Give it a new name whenever its values change, and do not recreate it.',
    ],
    [
      isAggregatedRole(object, change.type) && digObjects(object, 'rules').length > 0,
      'its rules have no effect, since the aggregation controller replaces them. Move them to a ClusterRole that its aggregationRule selects.',
      ['rules'],
    ],
    [
      isInRollout && directives.weight !== undefined,
      'its weight has no effect outside predeploy and postdeploy. Add davit/phase.',
    ],
    [
      isInRollout && isJob(object) && annotations[SYNC_WAVE] && !annotations['davit/phase'],
      'its sync-wave has no effect, so it runs beside the rollout. To run it first or last, add davit/phase.',
      ['metadata', 'annotations', SYNC_WAVE],
    ],
    [
      directives.mainContainer && retriesPods,
      `with davit/main-container, the first failure ends the Job, whatever its backoffLimit. ${NATIVE_SIDECARS}`,
      ['spec', 'backoffLimit'],
    ],
    [
      skipsWorkflowRun(change),
      'it has already ended, and does not run again. To run it, delete it first, or annotate it davit/run: always.',
    ],
    [
      directives.run && !runsToCompletion(object),
      'davit/run has no effect, because this is not a Job or a Pod that runs once. Remove it.',
    ],
  ];
}

function skipsWorkflowRun({ task, action, write: { live } }: ResourceChange): boolean {
  if (task || action === 'recreate' || !live || !isWorkflow(live)) return false;
  return workflowState(live) === 'failed' || (workflowState(live) === 'succeeded' && action === 'update');
}

export function pruneWarnings(
  changes: readonly ResourceChange[],
  prunes: readonly Prune[],
  { pruneEarly }: { pruneEarly: boolean },
): Problem[] {
  if (pruneEarly || !changes.some(({ phase, task }) => phase === 'postdeploy' && task)) return [];
  const message =
    'it is pruned last, so its pods still run during postdeploy. If they must not, pass --prune-early, or drop it in a release of its own.';
  return prunes
    .filter(({ object, skip }) => !skip && isWorkload(object))
    .map(({ object }) => ({ resource: refOf(object), message }));
}
