import type { Waiting } from '../health/health.js';
import { worstTrouble } from '../health/time/grace.js';
import type { Emit, Phase } from '../model/events.js';
import type { ObjectRef } from '../model/object.js';

export interface Progress {
  /** Emits only what differs from the last time. */
  show(health: Waiting): void;
  /** Ends a wait that no verdict will end. */
  done(): void;
}

export function progressOf(emit: Emit, phase: Phase, resource: ObjectRef): Progress {
  let last: string | undefined;
  return {
    show(health) {
      const trouble = worstTrouble(health);
      const { reason, message } = trouble ?? health;
      const state = trouble ? 'trouble' : 'waiting';
      if (`${state} ${message}` !== last)
        emit({ type: 'progress', phase, resource, state, ...(reason && { reason }), message });
      last = `${state} ${message}`;
    },
    done() {
      if (last !== undefined) emit({ type: 'progress', phase, resource, state: 'done', message: 'done' });
    },
  };
}
