import type { HealthContext, WaitTarget } from '../health/context.js';
import { type Durations, measureDurations } from '../health/time/durations.js';
import type { Informer } from '../kube/informer.js';
import { KEYS, podLabelsOf } from '../kube/object-index.js';
import type { KubeObject } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { ContainerRunningCheck } from './container-checks.js';
import type { InformerFactory } from './informer-factory.js';

/** One judging of a subject: the context for its rule, and a record of what the rule asked. */
export interface Evaluation {
  context: HealthContext;
  lap: Durations;
  /** A change to any of these calls for another look. */
  reads: { source: Informer; key: string }[];
  /** So does the answer to any of these. */
  pulses: ContainerRunningCheck[];
  /** Something that the rule asked for has yet to arrive, so its answer does not count. */
  lacks?: string;
  clockSet?: Promise<void>;
}

export function createEvaluation(
  world: InformerFactory,
  subject: WaitTarget,
  began: number,
  seen: Durations['seen'],
): Evaluation {
  const sourceOf = (type: ResourceType) => world.source(type, subject.object.metadata.namespace ?? 'default');

  const find = (type: ResourceType, key: string): KubeObject[] | undefined => {
    const source = sourceOf(type);
    look.reads.push({ source, key });
    if (source.state === 'denied') return undefined;
    // Events only add detail, so nothing waits for them.
    if (source.state !== 'live' && type !== TYPES.event) look.lacks = `the list of ${type.plural}`;
    return source.find(key);
  };

  const time = measureDurations(seen, performance.now(), () => {
    const clock = world.clock();
    if (!clock.isSet) Object.assign(look, { lacks: "the cluster's time", clockSet: clock.set });
    return clock.at(began);
  });

  const look: Evaluation = {
    lap: time,
    reads: [],
    pulses: [],
    context: {
      ...subject,
      runWroteNothing: !world.hasWritten,
      settleMs: world.options.settleMs,
      failureGraceMs: world.options.failureGraceMs,
      isRecent: time.isRecent,
      hasLasted: time.hasLasted,
      mayHaveExited(pod, container, ms) {
        const pulse = world.pulse(pod, container, ms);
        if (pulse.state === 'asking') look.pulses.push(pulse);
        return pulse.state === 'asking' || pulse.state === 'ended';
      },
      ownedBy: (type, owner) => find(type, KEYS.ownedBy(owner)),
      eventsAbout: (about) => find(TYPES.event, KEYS.about(about)),
      withLabels(type, labels) {
        const wanted = Object.entries(labels);
        const sizeOf = (key: string) => sourceOf(type).find(key).length;
        const [rarest = KEYS.all] = wanted.map(KEYS.label).sort((a, b) => sizeOf(a) - sizeOf(b));
        return find(type, rarest)?.filter((found) =>
          wanted.every(([name, value]) => podLabelsOf(found)[name] === value),
        );
      },
    },
  };
  return look;
}
