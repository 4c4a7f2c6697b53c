// Pairs each long-running workload with the ConfigMaps and Secrets of the set that it reads.
import { groupBy, oncePer } from '../../model/collections.js';
import { dig, digString } from '../../model/json.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { listSome } from '../../model/text.js';
import { type ConfigUse, configUsesOf } from '../../workloads/config-uses.js';
import { changedKeys, configValuesOf, isConfig } from '../../workloads/config-values.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import type { ResourceChange } from '../change.js';
import { compareOrder } from '../placement.js';
import type { DryRunResult } from '../snapshot.js';
import { hasPods, hasStartedPods } from './running-pods.js';

export type DryRuns = Record<string, DryRunResult>;

export interface Consumer {
  workload: ResourceChange;
  sources: readonly Source[];
}

/** A ConfigMap or Secret, as one workload sees it. */
export interface Source {
  config: ResourceChange;
  uses: readonly ConfigUse[];
  /** The keys that the workload reads and this deploy changes. */
  changed: readonly string[];
  /** It changes no earlier than the workload is written, so even new pods may start with the old values. */
  isLate: boolean;
  /** Nodes may hold an earlier, immutable object of this name. */
  isCached: boolean;
}

export function consumersOf(changes: readonly ResourceChange[], dryRuns: DryRuns): Consumer[] {
  const configs = new Map(
    changes
      .filter(({ ref }) => isConfig(ref))
      .map((config) => [refKey(config.ref), { config, keys: keysChangedBy(config, dryRuns) }]),
  );
  return changes
    .filter(({ object }) => isLongRunning(object))
    .flatMap((workload) => {
      const usesIn = (object: KubeObject | undefined) =>
        groupBy(configUsesOf(object && podSpecOf(object)), (use) => refKey(refUsedBy(workload, use)));
      const liveUses = usesIn(workload.write.live);
      const sources = [...usesIn(workload.object)].flatMap(([key, uses]) => {
        const { config, keys = [] } = configs.get(key) ?? {};
        return config ? sourceOf(workload, config, keys, uses, liveUses.get(key)) : [];
      });
      return sources.length > 0 ? { workload, sources } : [];
    });
}

function sourceOf(
  workload: ResourceChange,
  config: ResourceChange,
  keys: string[],
  uses: ConfigUse[],
  liveUses: ConfigUse[] = [],
): Source {
  const { live } = workload.write;
  const isCreatedImmutable = config.action === 'create' && config.object.immutable === true;
  const replacesImmutable = isCreatedImmutable && liveUses.length > 0 && live !== undefined && hasPods(live);
  // What is missing now may have been deleted after the pods had read it.
  const wasRead = (key: string) =>
    liveUses.some((use) => use.reads(key)) && (replacesImmutable || (live !== undefined && hasStartedPods(live)));
  const changed = keys.filter((key) =>
    uses.some((use) => use.reads(key) && (canStartNow(use, key, config.write.live) || wasRead(key))),
  );
  const isLate = changed.length > 0 && compareOrder(config, workload) >= 0;
  return { config, uses, changed, isLate, isCached: replacesImmutable || isRecreatedImmutable(config) };
}

/** A kubelet stops watching an immutable object, and keeps its copy for as long as any of its pods uses that name. */
export function isRecreatedImmutable({ action, write }: ResourceChange): boolean {
  return action === 'recreate' && write.live?.immutable === true;
}

export function refUsedBy({ ref }: ResourceChange, { kind, name }: ConfigUse): ObjectRef {
  return { group: '', kind, namespace: ref.namespace, name };
}

/** The ConfigMap or Secret as it will be stored, with the keys that others have added to it. */
export function configAfter({ ref, action, object, write }: ResourceChange, dryRuns: DryRuns): KubeObject {
  if (write.live && (action === 'keep' || write.method === 'create')) return write.live;
  const dryRun = dryRuns[refKey(ref)];
  return dryRun?.state === 'accepted' ? dryRun.written.object : object;
}

/** `ConfigMap/settings (MODE, PORT)`. */
export function describeSources(sources: readonly Source[]): string {
  const keysOf = ({ changed }: Source) => (changed.length > 0 ? ` (${listSome(changed, 3)})` : '');
  return listSome(sources.map((source) => describeRef(source.config.ref) + keysOf(source)));
}

function keysChangedBy(config: ResourceChange, dryRuns: DryRuns): string[] {
  if (config.action === 'keep' || dryRuns[refKey(config.ref)]?.state === 'rejected') return [];
  return changedKeys(configValuesOf(config.write.live), configValuesOf(configAfter(config, dryRuns)));
}

/** A pod does not start while something that it requires is missing, so that leaves it with no old value. */
function canStartNow(use: ConfigUse, key: string, live: KubeObject | undefined): boolean {
  if (use.optional) return true;
  return live !== undefined && (!use.namedKeys.includes(key) || keysIn(live).has(key));
}

/** A pod may name each of thousands of keys. */
export const keysIn = oncePer((config: KubeObject): ReadonlySet<string> => new Set(configValuesOf(config).keys()));

/** Leaves out Jobs, CronJobs and PodTemplates, whose next pods read the new values. */
export function isLongRunning(object: KubeObject): boolean {
  const spec = groupKind(object) === 'Pod' ? object.spec : dig(object, 'spec', 'template', 'spec');
  return spec !== undefined && (digString(spec, 'restartPolicy') ?? 'Always') === 'Always';
}
