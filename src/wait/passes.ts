import type { WaitTarget } from '../health/context.js';
import type { Passed } from '../health/health.js';
import { isUndisturbed } from '../health/recheck/pod-changes.js';
import type { Pass } from '../health/recheck/recheck.js';
import { KEYS } from '../kube/object-index.js';
import { TYPES } from '../model/resource-type.js';
import type { Pod } from '../workloads/types.js';
import type { InformerFactory } from './informer-factory.js';

/** The latest verdict of each target that has passed. */
export interface Passes {
  record(target: WaitTarget, outcome: Passed, pods: Pod[]): void;
  of(target: WaitTarget): Pass & { at: number };
}

export function createPasses(informers: InformerFactory): Passes {
  const passes = new Map<string | undefined, Pass & { at: number; subscriptions: (() => void)[] }>();

  /** No wait runs between two looks, and a pod that crashes then may be deleted before the next. */
  function follow(target: WaitTarget, pods: Pod[]) {
    const informer = informers.of(target).existing(TYPES.pod);
    const lastSeen = new Map<string | undefined, Pod>();
    const subscriptions = pods.flatMap((pod) => {
      const unsubscribe = informer?.subscribe(KEYS.uid(pod), () => {
        const [live] = informer.find(KEYS.uid(pod));
        if (live && isUndisturbed(live)) lastSeen.set(pod.metadata.uid, live);
      });
      return unsubscribe ?? [];
    });
    return { lastSeen, subscriptions };
  }

  return {
    record(target, outcome, current) {
      const { object, isOnlyScaled } = target;
      const earlier = passes.get(object.metadata.uid);
      for (const unsubscribe of earlier?.subscriptions ?? []) unsubscribe();
      const first = new Map(isOnlyScaled ? earlier?.pods.map((pod) => [pod.metadata.uid, pod]) : []);
      const pods = current.map((pod) => first.get(pod.metadata.uid) ?? pod);
      passes.set(object.metadata.uid, { outcome, pods, ...follow(target, pods), at: performance.now() });
    },
    of({ object }) {
      const pass = passes.get(object.metadata.uid);
      if (!pass) throw new Error('only an object that has passed can be judged again');
      return pass;
    },
  };
}
