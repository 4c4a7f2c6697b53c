// Finds out which undeclared fields of the live object an update was refused for, with dry runs that leave them out.
import { hasStatus, type StatusCause } from '../kube/errors.js';
import type { FieldPath } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';
import { type Attempt, addressOf, updateOptions } from './attempt.js';
import { declaredObject } from './merge/declared.js';
import { extraFields } from './merge/differences.js';
import { mergePatch } from './merge/patch.js';
import { withoutPaths } from './merge/values.js';

const MAX_SUSPECTS = 8;

/** Returns a function from one of the refusal's causes, and its path in `target`, to the fields that are to blame. */
export function blamedLeftovers(
  attempt: Attempt,
  live: KubeObject,
  target: KubeObject,
  causes: readonly StatusCause[],
): (cause: StatusCause, path: FieldPath) => Promise<FieldPath[]> {
  const { cluster, write, schema } = attempt;
  const leftovers = extraFields(target, declaredObject(write), schema).filter(
    ([first]) => first !== 'metadata' && first !== 'status',
  );
  const known = new Set(causes.map(identityOf));
  const answers = new Map<string, Promise<string[] | undefined>>();

  /** The causes that remain without these fields. Undefined if the dry run failed in some other way. */
  function causesWithout(paths: FieldPath[]): Promise<string[] | undefined> {
    const key = JSON.stringify(paths);
    const send = () => {
      const patch = mergePatch(live, withoutPaths(target, paths));
      return cluster
        .patch(write.type, addressOf(write), 'merge', patch, { ...updateOptions(attempt), dryRun: true })
        .then(
          () => [],
          (error: unknown) => (hasStatus(error, 422) ? error.causes.map(identityOf) : undefined),
        );
    };
    if (!answers.has(key)) answers.set(key, send());
    return Promise.resolve(answers.get(key));
  }

  return async (cause, path) => {
    const identity = identityOf(cause);
    const times = (identities: string[]) => identities.filter((it) => it === identity).length;
    const eases = (left: string[] | undefined) => left !== undefined && times(left) < times(causes.map(identityOf));
    // A new error proves nothing, since it may have stopped the validation early.
    const cures = (left: string[] | undefined) => eases(left) && left?.every((it) => known.has(it));

    const suspects = leftovers.toSorted((a, b) => sharedSteps(b, path) - sharedSteps(a, path)).slice(0, MAX_SUSPECTS);
    if (suspects.length === 0 || !eases(await causesWithout(suspects))) return [];
    const alone = await Promise.all(suspects.map((suspect) => causesWithout([suspect])));
    const culprit = suspects.find((_, index) => cures(alone[index]));
    if (culprit) return [culprit];
    for (let count = 2; count <= suspects.length; count++) {
      if (cures(await causesWithout(suspects.slice(0, count)))) return suspects.slice(0, count);
    }
    return [];
  };
}

/** Without indexes, which shift when an item is left out. */
function identityOf({ field = '', reason }: StatusCause): string {
  return `${field.replace(/\[\d+\]/g, '[]')} ${reason}`;
}

function sharedSteps(a: FieldPath, b: FieldPath): number {
  const first = a.findIndex((step, depth) => step !== b[depth]);
  return first < 0 ? a.length : first;
}
