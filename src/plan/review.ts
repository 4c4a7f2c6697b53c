// What is wrong with a step once its live object is known.
import type { Problem } from '../model/errors.js';
import { dig } from '../model/json.js';
import { problemAt } from '../model/manifest.js';
import { controllerOf, groupKind, type KubeObject } from '../model/object.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { type Change, deletesFirst } from './change.js';
import { canRecord, type Inventory } from './inventory.js';

export interface ReviewContext {
  inventory?: Inventory;
  adopt: boolean;
  verifyResult: boolean;
  /** How deleting an object could destroy data, unless that is allowed. */
  dataAtRisk(object: KubeObject): string | undefined;
  /** Why a Namespace or CRD may not be deleted even so. */
  holdsWhatStays(object: KubeObject): string | undefined;
}

export const NATIVE_SIDECARS =
  'Make the sidecars init containers with "restartPolicy: Always", and drop davit/main-container.';

export function stepProblems(step: Change, context: ReviewContext): Problem[] {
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
  const held = live && deletesFirst(step) && step.intent !== 'rerun' ? context.holdsWhatStays(live) : undefined;
  if (held) messages.push(`replace-force would delete it, but ${held}. Drop the annotation.`);

  return messages.map((message) => problemAt(manifest, [], message));
}

function countOf({ object }: Change, field: 'completions' | 'parallelism'): number {
  return Number(dig(object, 'spec', field) ?? 1);
}
