// What is wrong, or worth a warning, about a step once its live object is known.
import { isWorkload } from '../health/workload-pods.js';
import { hasCorruptRecord } from '../merge/record.js';
import type { Problem } from '../model/errors.js';
import { dig } from '../model/json.js';
import { problemAt } from '../model/manifest.js';
import { OWNING_INVENTORY } from '../model/marks.js';
import { controllerOf, describeRef, groupKind, type KubeObject, refOf } from '../model/object.js';
import { podSpecOf } from '../model/pod-spec.js';
import { isAutoscaler, scales } from './autoscalers.js';
import { SYNC_WAVE } from './hooks.js';
import { canRecord, type Inventory } from './inventory.js';
import type { Prune } from './prune/guards.js';
import { deletesFirst, type Step } from './step.js';
import { isJob, runsToCompletion } from './tasks.js';

export interface ReviewContext {
  inventory?: Inventory;
  adopt: boolean;
  verifyResult: boolean;
  serverSide: boolean;
  /** How deleting an object could destroy data, unless that is allowed. */
  dataAtRisk(object: KubeObject): string | undefined;
  /** Why a Namespace or CRD may not be deleted even so. */
  holdsWhatStays(object: KubeObject): string | undefined;
}

const NATIVE_SIDECARS =
  'Make the sidecars init containers with "restartPolicy: Always", and drop davit/main-container.';

export function stepProblems(step: Step, context: ReviewContext): Problem[] {
  const { manifest, ref, write } = step;
  const { live } = write;
  const { inventory } = context;
  const messages: string[] = [];

  const owner = live?.metadata.annotations?.[OWNING_INVENTORY];
  if (owner && owner !== inventory?.id && !context.adopt) {
    messages.push(`it belongs to the inventory ${owner}. Take it out of this set, or pass --adopt to take it over.`);
  }
  if (
    inventory &&
    groupKind(ref) === 'ConfigMap' &&
    ref.name === inventory.name &&
    ref.namespace === inventory.namespace
  ) {
    messages.push('the inventory has this name too. Give --inventory another name.');
  }
  if (inventory && !canRecord(ref)) {
    messages.push('an inventory cannot record this name. Use a shorter one, of letters, digits, "-", "." and ":".');
  }
  if (step.phase === 'postdeploy' && !context.verifyResult) {
    messages.push('a postdeploy object waits for the rollout, which --no-verify-result skips. Drop one of the two.');
  }
  if (step.directives.mainContainer && countOf(step, 'completions') > countOf(step, 'parallelism')) {
    messages.push(`its sidecars keep each pod running, so the later completions could never start. ${NATIVE_SIDECARS}`);
  }
  if (live && step.intent === 'rerun' && (controllerOf(live) || !runsToCompletion(live))) {
    messages.push(
      'a live object of this name is no earlier run of this task, so davit will not replace it. Rename one of them.',
    );
  }
  const risk = live && deletesFirst(step) ? context.dataAtRisk(live) : undefined;
  if (risk) {
    messages.push(
      step.intent === 'rerun'
        ? `running it again would delete its earlier run, and ${risk}. Rename it, or pass --prune-data.`
        : `replace-force would delete it, and ${risk}. Drop the annotation, or pass --prune-data.`,
    );
  }
  const held = live && deletesFirst(step) ? context.holdsWhatStays(live) : undefined;
  if (held) messages.push(`replace-force would delete it, but ${held}. Drop the annotation.`);

  return messages.map((message) => problemAt(manifest, [], message));
}

function countOf({ object }: Step, field: 'completions' | 'parallelism'): number {
  return Number(dig(object, 'spec', field) ?? 1);
}

export function stepWarnings(steps: readonly Step[], { serverSide }: ReviewContext): Problem[] {
  const autoscalers = steps.filter(isAutoscaler);
  return steps.flatMap((step) => {
    const { manifest, object, write, directives } = step;
    const warnings: Problem[] = [];
    const autoscaler = autoscalers.find((candidate) => scales(candidate, step));
    if (autoscaler && dig(object, 'spec', 'replicas') !== undefined) {
      const message = `${describeRef(autoscaler.ref)} scales it, and every deploy resets "replicas". Remove that line; the live count is kept.`;
      warnings.push(problemAt(manifest, ['spec', 'replicas'], message));
    }
    if (write.method === 'server-side' && !serverSide) {
      warnings.push(problemAt(manifest, [], 'too large for the last-applied annotation, so it is applied server-side'));
    }
    if (write.live && hasCorruptRecord(write.live)) {
      warnings.push(
        problemAt(manifest, [], 'the record of its last apply is corrupt, so this deploy removes no field from it'),
      );
    }
    if (directives.weight !== undefined && step.judgedIn === 'rollout' && step.phase !== 'predeploy') {
      warnings.push(
        problemAt(manifest, [], 'its weight has no effect outside predeploy and postdeploy. Add davit/phase.'),
      );
    }
    if (
      isJob(object) &&
      step.judgedIn === 'rollout' &&
      object.metadata.annotations?.[SYNC_WAVE] &&
      !object.metadata.annotations['davit/phase']
    ) {
      const message =
        'its sync-wave has no effect, so it runs beside the rollout. To run it first or last, add davit/phase.';
      warnings.push(problemAt(manifest, ['metadata', 'annotations', SYNC_WAVE], message));
    }
    const retriesPods = Number(dig(object, 'spec', 'backoffLimit')) > 0 && podSpecOf(object)?.restartPolicy === 'Never';
    if (directives.mainContainer && retriesPods) {
      const message = `with davit/main-container, the first failure ends the Job, whatever its backoffLimit. ${NATIVE_SIDECARS}`;
      warnings.push(problemAt(manifest, ['spec', 'backoffLimit'], message));
    }
    if (directives.run && !runsToCompletion(object)) {
      warnings.push(
        problemAt(manifest, [], 'davit/run has no effect, since this is no Job or Pod that runs once. Remove it.'),
      );
    }
    return warnings;
  });
}

export function pruneWarnings(
  steps: readonly Step[],
  prunes: readonly Prune[],
  { pruneEarly }: { pruneEarly: boolean },
): Problem[] {
  if (pruneEarly || !steps.some(({ phase, task }) => phase === 'postdeploy' && task)) return [];
  const message =
    'it is pruned last, so its pods still run during postdeploy. If they must not, pass --prune-early, or drop it in a release of its own.';
  return prunes
    .filter(({ object, spared }) => !spared && isWorkload(object))
    .map(({ object }) => ({ resource: refOf(object), message }));
}
