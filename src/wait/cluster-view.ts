import type { Query } from '../health/evaluate.js';
import type { Informer } from '../kube/informer.js';
import { KEYS } from '../kube/object-index.js';
import { podLabelsOf } from '../workloads/rollout.js';
import type { ClusterView, WaitSpec } from './reducer/types.js';
import type { WaiterContext } from './waiter-context.js';

/** Shows the reducer what the informers, the clock and the container checks hold now. */
export function viewOf(shared: WaiterContext, { target, startedAt }: WaitSpec): ClusterView {
  const { existing: informer, include } = shared.informers.of(target);
  const own = informer(target.type);
  return {
    now: performance.now(),
    hasClusterTime: shared.clock.hasAnswered(),
    clusterStartTime: shared.clock.at(startedAt),
    runWroteNothing: !shared.hasWritten,
    cached: own?.wasDeleted(target.object) ? 'deleted' : own?.find(KEYS.uid(target.object))[0],
    informer,
    isLoaded: (type) => (informer(type)?.state ?? 'loading') !== 'loading',
    containerCheck: shared.containerChecks.resultFor,
    node: shared.nodes.resultFor,
    find(query) {
      include(query);
      const cache = informer(query.type);
      if (cache?.state === 'denied') return undefined;
      const found = cache?.find(keyFor(query, cache)) ?? [];
      if (!('labels' in query)) return found;
      const wanted = Object.entries(query.labels);
      return found.filter((object) => wanted.every(([name, value]) => podLabelsOf(object)[name] === value));
    },
  };
}

/** The index key that finds all of a query's matches, and as few other objects as possible. */
export function keyFor(query: Query, informer: Informer): string {
  if ('ownedBy' in query) return KEYS.ownedBy(query.ownedBy);
  if ('about' in query) return KEYS.about(query.about);
  const keys = Object.entries(query.labels).map(KEYS.label);
  return keys.sort((a, b) => informer.count(a) - informer.count(b))[0] ?? KEYS.all;
}
