import { digString } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { numberAt } from '../workloads/conditions.js';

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
export function readEvents(events: KubeObject[] = []): ClusterEvent[] {
  return events
    .map((event) => ({
      object: `${digString(event, 'involvedObject', 'kind')}/${digString(event, 'involvedObject', 'name')}`,
      warning: event.type === 'Warning',
      reason: digString(event, 'reason') ?? '',
      message: (digString(event, 'message') ?? '').replace(NOISE, '').trim(),
      count: numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? 1,
      time:
        digString(event, 'series', 'lastObservedTime') ??
        digString(event, 'lastTimestamp') ??
        digString(event, 'eventTime') ??
        '',
    }))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
