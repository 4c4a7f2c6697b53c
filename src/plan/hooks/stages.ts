// The stages that only hooks need.
import { refKey } from '../../model/object.js';
import { imagesOf } from '../../workloads/images.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas, isDeployment, isService, selectsPodsOf, templateLabels } from '../../workloads/rollout.js';
import { isAutoscaler, scales } from '../autoscalers.js';
import type { ResourceChange } from '../change.js';
import { compareOrder, WEIGHTED_TIER } from '../placement.js';
import type { DeleteHooksStage, GuardOptions, Stage, WaitIfReadyStage } from '../plan.js';

/** The second write of each hook that belongs both before and after the rollout, if it needs one. */
export function secondRuns(changes: readonly ResourceChange[]): ResourceChange[] {
  return changes.flatMap((change): ResourceChange[] => {
    const { directives, task, action, write } = change;
    const again = directives.hook?.again;
    if (!again || (task ? action === 'keep' : again.object === undefined)) return [];
    const declared = again.object ?? change.object;
    const object = { ...declared, metadata: { ...declared.metadata, namespace: change.object.metadata.namespace } };
    const method = write.method === 'replace-force' ? 'client-side' : write.method;
    return [
      {
        ...change,
        action: 'create',
        reason: 'Absent',
        object,
        write: { type: write.type, name: write.name, stamps: { ...write.stamps, copies: undefined }, object, method },
        phase: 'postdeploy',
        judgedIn: 'postdeploy',
        rank: [WEIGHTED_TIER, again.weight, again.turn],
        wave: [0, 0],
        awaits: [],
      },
    ];
  });
}

/** Just before a task runs for the second time, its first run is deleted. */
export function withRoomForSecondRuns(postdeploy: readonly Stage[], guards: GuardOptions): Stage[] {
  return postdeploy.flatMap((stage): Stage[] => {
    const repeated = stage.type === 'apply' ? stage.changes.filter((it) => it.task && it.directives.hook?.again) : [];
    const hooks = repeated.map(({ ref }) => ({ ref, on: [], runsAgain: true }));
    return hooks.length > 0 ? [{ type: 'delete-hooks', phase: 'postdeploy', hooks, guards }, stage] : [stage];
  });
}

/** Deletes the hooks whose policy asks for it: a task after each run, and any other after the last phase that has it. */
export function deleteHooksStages(
  changes: readonly ResourceChange[],
  phase: 'predeploy' | 'postdeploy',
  guards: GuardOptions,
): DeleteHooksStage[] {
  const hooks = changes.flatMap(({ ref, task, directives: { hook }, ...change }) => {
    const isDue = hook?.again ? task || phase === 'postdeploy' : change.phase === phase;
    return isDue && hook?.deleteOn ? { ref, on: hook.deleteOn } : [];
  });
  return hooks.length > 0 ? [{ type: 'delete-hooks', phase, hooks, guards }] : [];
}

/**
 * On a first deploy, a migration follows the rollout, so that its database exists. But a Deployment of the migration's
 * own image may not get ready before it has run, so such a one, and its Services, may be judged afterwards.
 */
export function awaitingMigration(changes: readonly ResourceChange[]) {
  const migrations = changes.filter(({ directives, phase }) => directives.hook?.isMigration && phase === 'postdeploy');
  const [first, ...rest] = migrations.sort(compareOrder);
  if (!first) return undefined;

  const images = new Set(migrations.flatMap(({ object }) => imagesOf(object)));
  const awaited = new Set(changes.flatMap(({ awaits = [] }) => awaits.map(refKey)));
  const inRollout = changes.filter(({ ref, judgedIn }) => judgedIn === 'rollout' && !awaited.has(refKey(ref)));
  const deployments = inRollout.filter(
    ({ ref, object }) =>
      isDeployment(ref) && desiredReplicas(object) > 0 && imagesOf(object).some((image) => images.has(image)),
  );
  if (deployments.length === 0) return undefined;

  const serves = (change: ResourceChange, deployment: ResourceChange) =>
    isService(change.ref)
      ? selectsPodsOf(change.object, deployment.object)
      : isAutoscaler(change) && scales(change.object, deployment);
  const withDependents = (it: ResourceChange) => [it, ...inRollout.filter((change) => serves(change, it))];
  const attempt: WaitIfReadyStage = {
    type: 'wait-if-ready',
    phase: 'rollout',
    migration: first.ref,
    deployments: deployments.map((it) => ({
      ref: it.ref,
      selector: templateLabels(it.object),
      hasProbe: containersOf(podSpecOf(it.object)).some(({ readinessProbe }) => readinessProbe),
      resources: withDependents(it).map(({ ref }) => ref),
    })),
  };
  return { attempt, migration: rest.at(-1) ?? first, late: [...new Set(deployments.flatMap(withDependents))] };
}
