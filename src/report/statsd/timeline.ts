import type { DavitEvent, Phase, PlanEvent, StartEvent } from '../../model/events.js';
import { refKey } from '../../model/object.js';

export interface Span {
  from: number;
  to?: number;
}

/** When each phase and each object began and ended. */
export class Timeline {
  start: StartEvent | undefined;
  plan: PlanEvent | undefined;
  readonly phases = new Map<Phase, Span & { succeeded?: boolean }>();
  readonly objects = new Map<string, Span>();

  update(event: DavitEvent): void {
    const now = Date.now();
    if (event.type === 'start') this.start = event;
    if (event.type === 'plan') this.plan = event;
    if (event.type === 'phase') {
      // A target's second validation replaces its first, so the wait for its wave is not counted.
      const restarts = event.phase === 'validate' && event.state === 'started';
      const from = restarts ? now : (this.phases.get(event.phase)?.from ?? now);
      const end = event.state === 'started' ? {} : { to: now, succeeded: event.state === 'succeeded' };
      this.phases.set(event.phase, { from, ...end });
    }
    if ((event.type === 'action' || event.type === 'verdict') && !['validate', 'rollback'].includes(event.phase)) {
      const key = refKey(event.resource);
      const ended = event.type === 'verdict' || event.action === 'failed';
      this.objects.set(key, { from: this.objects.get(key)?.from ?? now, to: ended ? now : undefined });
    }
  }
}
