// What the ConfigMaps and Secrets that a stopped command has changed mean for the workloads of the set.
import { groupBy, oncePer } from '../../model/collections.js';
import type { Aftermath, Serving } from '../../model/events.js';
import { jsonEqual } from '../../model/json.js';
import { type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { isLongRunning } from '../../plan/config/consumers.js';
import { configUsesOf } from '../../workloads/config-uses.js';
import { changedKeys, configValuesOf, isConfig } from '../../workloads/config-values.js';
import { dependenciesOf, podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { changedTemplate, type History, mayHaveBeenWritten } from './history.js';

/** Undefined unless it is a ConfigMap or Secret whose data the command has changed, or may have. */
export function configAftermath(
  config: History,
  all: readonly History[],
  serving: Map<History, Serving>,
): Aftermath | undefined {
  const { change, before, written, result } = config;
  const after = written ?? (mayHaveBeenWritten(config) ? change.object : undefined);
  if (!after || !isConfig(change.ref)) return undefined;
  const keys = changedKeys(configValuesOf(before), configValuesOf(after));
  if (keys.length === 0) return undefined;
  const where = (test: (workload: History) => boolean) =>
    all.filter((it) => it.change.ref.namespace === change.ref.namespace && test(it)).map((it) => it.change.ref);

  if (result.rolledBack) {
    const staleIn = where((workload) => mayKeepUndoneValues(workload, change.ref, keys));
    return staleIn.length > 0 ? { staleIn } : undefined;
  }
  const staleIn = where(
    ({ change: { staleSources = [] }, result: { verdict } }) =>
      verdict !== 'ready' &&
      staleSources.some(({ ref, needsRestart }) => needsRestart && refKey(ref) === refKey(change.ref)),
  );
  if (!before && staleIn.length === 0) return undefined;
  const readBy = where((it) => reads(it.before, change.ref, keys) && keepsOldVersion(it, serving.get(it)));
  return { readBy, ...(staleIn.length > 0 && { staleIn }) };
}

/** Whether all that made this workload's configuration stale has been rolled back. */
export function isConfigRestored({ change: { staleSources } }: History, all: readonly History[]): boolean {
  return staleSources?.every(({ ref }) => rolledBackAmong(all).has(refKey(ref))) ?? false;
}

const rolledBackAmong = oncePer(
  (all: readonly History[]) => new Set(all.flatMap(({ result }) => (result.rolledBack ? refKey(result) : []))),
);

// Each workload is asked about each changed ConfigMap and Secret.
const usesByName = oncePer((workload: KubeObject) => groupBy(configUsesOf(podSpecOf(workload)), ({ name }) => name));
const dependenciesIn = oncePer((workload: KubeObject) => dependenciesOf(podSpecOf(workload)));

function usesOf(workload: KubeObject, config: ObjectRef) {
  return (
    usesByName(workload)
      .get(config.name)
      ?.filter(({ kind }) => kind === config.kind) ?? []
  );
}

function reads(workload: KubeObject | undefined, config: ObjectRef, keys: readonly string[]): boolean {
  if (!workload || runsToCompletion(workload)) return false;
  const uses = usesOf(workload, config);
  if (uses.length > 0) return uses.some((use) => keys.some(use.reads));
  // Other uses, such as a pull secret, name no keys.
  return dependenciesIn(workload).some(({ kind, name }) => kind === config.kind && name === config.name);
}

/** Whether it may still start a pod of the version from before the command. */
function keepsOldVersion(history: History, serving: Serving | undefined): boolean {
  const { before, written, result } = history;
  if (!before || !written || result.rolledBack || result.action === 'unchanged') return true;
  if (!changedTemplate(history) && jsonEqual(podSpecOf(before), podSpecOf(written))) return true;
  if (!serving) return false;
  return serving.groups?.every(({ version }) => version)
    ? serving.groups.some(({ version }) => version === 'old')
    : result.verdict !== 'ready';
}

/** A container that started between a write and its undo has read the written values. */
function mayKeepUndoneValues(history: History, config: ObjectRef, keys: readonly string[]): boolean {
  const { before, written, result } = history;
  // The rollback of a finished rollout replaces every pod, after it has restored the configuration.
  if (result.rolledBack && result.verdict === 'ready' && changedTemplate(history)) return false;
  const workload = result.rolledBack ? before : (written ?? before);
  if (!workload || !isLongRunning(workload) || desiredReplicas(workload) === 0) return false;
  return usesOf(workload, config).some((use) => !use.isUpdated && keys.some(use.reads));
}
