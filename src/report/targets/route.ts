import type { DavitEvent } from '../../model/events.js';
import type { TargetRef, TargetsEvent, TargetsResult } from '../../model/targets.js';
import { combine, type Reporter } from '../reporter.js';

export type Waves = readonly (readonly TargetRef[])[];

export function isFinal(event: TargetsEvent): event is TargetsResult {
  return !('target' in event);
}

/** Gives each target a reporter of its own, which sees the events of a plain command. */
export function perTarget(
  targets: readonly TargetRef[],
  create: (target: TargetRef) => Reporter,
): Reporter<TargetsEvent> {
  const isResult = (event: DavitEvent) => event.type === 'result';
  const reporters = new Map(targets.map((target) => [target.name, combine([create(target)], isResult)]));
  return {
    report(event) {
      if (!isFinal(event) && event.type !== 'target') reporters.get(event.target)?.report(event);
    },
    async close() {
      await Promise.all([...reporters.values()].map((reporter) => reporter.close()));
    },
  };
}
