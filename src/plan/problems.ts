// The problems of a change that can only be found once its live object is known.
import { uniqueBy } from '../model/collections.js';
import { formatProblem, type Problem } from '../model/errors.js';
import { dig } from '../model/json.js';
import { type FieldPath, problemAt } from '../model/manifest.js';
import { groupKind, type ObjectRef, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import type { ResourceChange } from './change.js';
import { canRecord, type Inventory } from './inventory.js';
import type { PlanOptions } from './options.js';

export const NATIVE_SIDECARS =
  'Make the sidecars init containers with "restartPolicy: Always", and drop davit/main-container.';

/** Places a message at the file and line of a declared object, or of one of its fields. */
export type Locate = (ref: ObjectRef, message: string, path?: FieldPath) => Problem;

export function locateIn(resources: readonly Resource[]): Locate {
  const manifests = new Map(resources.map(({ ref, manifest }) => [refKey(ref), manifest]));
  return (ref, message, path = []) => {
    const manifest = manifests.get(refKey(ref));
    return manifest ? problemAt(manifest, path, message) : { resource: ref, message };
  };
}

export function changeProblems(
  { ref, object, phase, task, directives }: ResourceChange,
  inventory: Inventory | undefined,
  { verifyResult }: Pick<PlanOptions, 'verifyResult'>,
): string[] {
  const messages: string[] = [];
  if (groupKind(ref) === 'ConfigMap' && ref.name === inventory?.name && ref.namespace === inventory.namespace) {
    messages.push('the inventory has this name too. Give --inventory another name.');
  }
  if (inventory && !canRecord(ref)) {
    messages.push('an inventory cannot record this name. Use a shorter one, of letters, digits, "-", "." and ":".');
  }
  if ((phase === 'postdeploy' || (task && directives.hook?.again)) && !verifyResult) {
    messages.push('a postdeploy object waits for the rollout, which --no-verify-result skips. Drop one of the two.');
  }
  const countOf = (field: string) => Number(dig(object, 'spec', field) ?? 1);
  if (directives.mainContainer && countOf('completions') > countOf('parallelism')) {
    messages.push(`its sidecars keep each pod running, so the later completions could never start. ${NATIVE_SIDECARS}`);
  }
  return messages;
}

export function inFileOrder(problems: readonly Problem[]): Problem[] {
  return uniqueBy(problems, formatProblem).sort(
    (a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
  );
}
