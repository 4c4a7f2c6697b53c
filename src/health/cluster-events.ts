import type { CoreEvent } from '../workloads/types.js';

export interface ClusterEvent {
  object: string;
  warning: boolean;
  reason: string;
  message: string;
  count: number;
  /** When it last happened. */
  time: string;
}

const NOISE = /\(combined from similar events\): | in pod \S+_\S+\([\w-]+\)/g;

/** Oldest first. */
export function readEvents(events: CoreEvent[] = []): ClusterEvent[] {
  return events
    .map((event) => ({
      object: `${event.involvedObject?.kind}/${event.involvedObject?.name}`,
      warning: event.type === 'Warning',
      reason: event.reason ?? '',
      message: (event.message ?? '').replace(NOISE, '').trim(),
      count: event.series?.count ?? event.count ?? 1,
      time: event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? '',
    }))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
