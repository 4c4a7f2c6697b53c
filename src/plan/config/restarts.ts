// Decides which workloads --restart-on-config-change restarts, and with which annotations.
//
// A pod template records a digest of each source. A source counts, in the same write as its new values, the restarts
// that it has called for, and that count is part of the digest. So a restart stays due until it has been written, even
// if the template has no digest yet, or if the deploy reverts an edit that the digest never saw.
import { describeRef, refKey } from '../../model/object.js';
import { CONFIG_DIGESTS, CONFIG_KEY, CONFIG_RESTARTS } from '../../model/stored-keys.js';
import type { Stamps } from '../../model/write.js';
import { configValuesOf } from '../../workloads/config-values.js';
import { isRollingKind } from '../../workloads/rollout.js';
import type { ResourceChange } from '../change.js';
import type { Consumer, DryRuns, Source } from './consumers.js';
import { changesTemplate } from './running-pods.js';
import { configDigest, digestsAnnotationOf, formatPairs, newConfigKey, parsePairs } from './stamps.js';

export interface Restarts {
  /** The new stamps of each change that gets any. */
  stamps: ReadonlyMap<ResourceChange, Stamps>;
  /** The sources that each workload is restarted for. */
  causes: ReadonlyMap<ResourceChange, readonly Source[]>;
}

export function canRestart({ ref, write }: ResourceChange): boolean {
  return isRollingKind(ref) && write.method !== 'create';
}

export function planRestarts(consumers: readonly Consumer[], dryRuns: DryRuns): Restarts {
  const stamps = new Map<ResourceChange, Stamps>();
  const causes = new Map<ResourceChange, Source[]>();
  const stampsOf = (change: ResourceChange) => stamps.get(change) ?? change.write.stamps ?? {};
  const annotation = (config: ResourceChange, key: string) => stampsOf(config).annotations?.[key];
  const annotate = (config: ResourceChange, key: string, value: string) =>
    stamps.set(config, { ...stampsOf(config), annotations: { ...stampsOf(config).annotations, [key]: value } });

  for (const { workload, sources } of consumers) {
    const name = describeRef(workload.ref);
    const countsIn = (config: ResourceChange) => parsePairs(annotation(config, CONFIG_RESTARTS));
    const countIn = (config: ResourceChange) => Number(countsIn(config).get(name)) || 0;
    const recorded = parsePairs(digestsAnnotationOf(workload.write.live));
    const digestOf = (source: Source) => {
      const { config } = source;
      // A source that is left as it is, as by --keep-secrets, has whatever values its digest was made from.
      const isLeft = config.write.method === 'create' && config.write.live !== undefined;
      const kept = isLeft ? recorded.get(describeRef(config.ref)) : undefined;
      return (
        kept ?? configDigest(config.object, declaredValues(source), countIn(config), annotation(config, CONFIG_KEY))
      );
    };
    const countRestart = ({ config }: Source) =>
      annotate(config, CONFIG_RESTARTS, formatPairs(countsIn(config).set(name, `${countIn(config) + 1}`)));
    for (const source of sources.filter(({ changed }) => changed.length > 0)) {
      countRestart(source);
      // A rollback takes the count back, and leaves a workload that its deploy created with the digest of that count.
      const was = recorded.get(describeRef(source.config.ref));
      if (was !== undefined && was === digestOf(source)) countRestart(source);
    }

    // Pods that start now would not get a late source's values, so its restart is left due for the next deploy.
    const timely = sources.filter(({ isLate }) => !isLate);
    const due = timely.filter((source) => {
      const was = recorded.get(describeRef(source.config.ref));
      return was === undefined ? countIn(source.config) > 0 : was !== digestOf(source);
    });
    // A template that changes anyway gets its digests for free, which covers the sources that are new to it.
    const isNew = !workload.write.live || workload.action === 'recreate';
    if (due.length === 0 && !isNew && !changesTemplate(workload, dryRuns[refKey(workload.ref)])) continue;

    const digests = timely.map((source) => {
      if (!digestOf(source)) annotate(source.config, CONFIG_KEY, newConfigKey());
      return [describeRef(source.config.ref), digestOf(source) ?? ''] as const;
    });
    stamps.set(workload, { ...stampsOf(workload), templateAnnotations: { [CONFIG_DIGESTS]: formatPairs(digests) } });
    causes.set(workload, due);
  }
  return { stamps, causes };
}

/** Keys that others add do not count, nor does a manifest that is not written: its values may be random. */
function declaredValues({ config, uses }: Source) {
  const declared = config.write.method === 'create' && config.write.live ? [] : [...configValuesOf(config.object)];
  return new Map(declared.filter(([key]) => uses.some((use) => use.reads(key))));
}
