// Keeps the ConfigMaps and Secrets that the running version reads as they are, until the canary has passed.
import { toStoredForm } from '../../apply/merge/declared.js';
import { readLastApplied } from '../../apply/merge/last-applied.js';
import { without } from '../../apply/merge/values.js';
import { dig, isJsonObject, type JsonObject } from '../../model/json.js';
import { describeRef, type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import { changedKeys, configValuesOf, isConfig } from '../../workloads/config-values.js';
import { dependencyRefsOf, podSpecOf } from '../../workloads/pod-spec.js';
import { hasOutdatedPods, isRollingKind } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { type ResourceChange, startsTask } from '../change.js';
import type { PlannedChanges } from '../changes.js';
import { configAfter, type DryRuns } from '../config/consumers.js';
import { changesTemplate } from '../config/running-pods.js';
import type { Remark } from '../order/write-order.js';
import { IN_APPLY } from '../placement.js';

/** The `refKey` of each object that the pods of these name. */
export function usedBy(objects: readonly KubeObject[]): Set<string> {
  return new Set(objects.flatMap(dependencyRefsOf).map(refKey));
}

/** Whether it is a migration, which can be given the copies. */
export function takesCopies(change: ResourceChange): boolean {
  return change.phase === 'predeploy' && startsTask(change) && podSpecOf(change.object) !== undefined;
}

/** Moves those writes to just after the canary. `leaving` has the live objects that the deploy prunes. */
export function holdConfig(
  { changes, graph }: Pick<PlannedChanges, 'changes' | 'graph'>,
  leaving: readonly KubeObject[],
  dryRuns: DryRuns,
): { changes: ResourceChange[]; warnings: Remark[] } {
  const live = [...changes.flatMap(({ write }) => write.live ?? []), ...leaving];
  const read = usedBy(live.filter((object) => !runsToCompletion(object)));
  // After a rollout that got stuck, the pods that serve have an earlier template, which may name any of them.
  const hasOldPods = live.filter(isRollingKind).some(hasOutdatedPods);
  const mayBeRead = ({ ref, write }: ResourceChange) => read.has(refKey(ref)) || (hasOldPods && write.live);
  const early = changes.filter(({ phase, action }) => phase === 'predeploy' && action !== 'keep');
  const neededBy = new Map(
    early
      .filter((change) => !takesCopies(change) && startsUsing(change, dryRuns))
      .flatMap(({ ref, object }) => graph.linksFrom(object).map(({ to }): [KubeObject, ObjectRef] => [to, ref])),
  );

  const warnings: Remark[] = [];
  const held = new Set<ResourceChange>();
  for (const change of early) {
    const { ref, object } = change;
    const user = neededBy.get(object);
    if (isConfig(ref) && mayBeRead(change)) {
      const message = `the running pods get its new values before the canary, since ${user && describeRef(user)} needs them in predeploy.`;
      if (!user) held.add(change);
      else if (changesValues(change, dryRuns)) warnings.push({ ref, message });
    } else if (
      isCustomGroup(ref.group) &&
      change.write.live &&
      read.has(refKey({ ...ref, group: '', kind: 'Secret' }))
    ) {
      const message = `it is written before the canary. If it makes Secret/${ref.name}, the running pods get the new values then.`;
      warnings.push({ ref, message });
    }
  }

  const phase = changes.some((change) => change.phase === 'create-replace') ? 'create-replace' : 'apply';
  const hold = (change: ResourceChange): ResourceChange => ({ ...change, ...IN_APPLY, phase, rank: [-1, 0, 0] });
  return { changes: changes.map((change) => (held.has(change) ? hold(change) : change)), warnings };
}

/** A write that leaves a workload's pods as they are needs no new values. */
function startsUsing(change: ResourceChange, dryRuns: DryRuns): boolean {
  const { ref, object, action, restart } = change;
  if (!podSpecOf(object) || action !== 'update') return true;
  return restart !== undefined || changesTemplate(change, dryRuns[refKey(ref)]);
}

function changesValues(change: ResourceChange, dryRuns: DryRuns): boolean {
  const { live } = change.write;
  return (
    !live || changedKeys(configValuesOf(live), configValuesOf({ ...live, ...newValuesOf(change, dryRuns) })).length > 0
  );
}

/** Whether the rollout's pods get other values from it than they would find during the canary. */
export function needsCopy(change: ResourceChange, dryRuns: DryRuns): boolean {
  const { ref, phase, action } = change;
  const isBetween = phase === 'create-replace' || phase === 'apply';
  return isConfig(ref) && isBetween && action !== 'keep' && changesValues(change, dryRuns);
}

/** `data` and `binaryData`, as they will be stored. */
export function newValuesOf(change: ResourceChange, dryRuns: DryRuns): JsonObject {
  const { write, action } = change;
  const after = configAfter(change, dryRuns);
  const [stored, previous] = [after, readLastApplied(write.live ?? after) ?? {}].map((it) => toStoredForm(it, write));
  // Without a dry run, the keys that others have added have to be worked out.
  const merges = after === change.object && action === 'update' && write.method !== 'replace';
  const valuesIn = (field: string) => {
    const of = (object: JsonObject | undefined) => [dig(object, field)].find(isJsonObject) ?? {};
    const values = { ...(merges && without(of(write.live), ...Object.keys(of(previous)))), ...of(stored) };
    const entries = Object.entries(values).filter(([, value]) => value !== null);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { data: valuesIn('data'), binaryData: valuesIn('binaryData') };
}
