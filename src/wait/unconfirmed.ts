// Tasks that were reported as ready once their success was certain, and whose waits go on in the background.
import type { WaitTarget } from '../health/context.js';
import { unlessAborted } from '../model/abort.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import type { EventQueue } from './event-queue.js';
import type { Confirmation, Waiter } from './waiter.js';

export interface Unconfirmed {
  /** `ending` is undefined if the wait was stopped. */
  add(target: WaitTarget, ending: Promise<Ending | undefined>, isCertain: () => boolean): void;
  confirm: Waiter['confirmTasks'];
}

interface Task {
  target: WaitTarget;
  ending: Promise<Ending | undefined>;
  hasEnded: boolean;
  isCertain(): boolean;
}

interface Ending {
  judgement: Judgement;
  /** Whether the Job has made another pod since. */
  hasRunAgain: boolean;
}

const WAITING = 'its containers have exited, and Kubernetes has yet to record its success';
const WENT_AHEAD = 'the deploy went on when its containers exited with 0';
const CAUSES = 'An eviction, a deletion, an edit or a lost node can keep Kubernetes from recording a success.';

export function createUnconfirmed(events: EventQueue, signal: AbortSignal): Unconfirmed {
  const tasks = new Set<Task>();

  async function confirmOne(phase: Phase, { target, ending, hasEnded }: Task): Promise<Confirmation> {
    const resource = refOf(target.object);
    if (!hasEnded) events.emit({ type: 'progress', phase, resource, state: 'waiting', message: WAITING });
    const { judgement, hasRunAgain } = (await ending) ?? {};
    signal.throwIfAborted();
    if (judgement && judgement.verdict !== 'ready') {
      const overturning = overturned(judgement);
      events.emit({ type: 'verdict', phase, resource, ...overturning });
      return { target, judgement: overturning };
    }
    if (hasRunAgain) {
      const message = `${WENT_AHEAD}, but its pod was then removed, so the Job ran it again meanwhile`;
      events.emit({ type: 'notice', level: 'warning', resource, message });
    }
    if (!hasEnded) events.emit({ type: 'progress', phase, resource, state: 'done', message: 'done' });
    return { target, judgement };
  }

  return {
    add(target, ending, isCertain) {
      const task = { target, ending, isCertain, hasEnded: false };
      const end = () => Object.assign(task, { hasEnded: true });
      // A rejection is reported by `confirm`.
      ending.then(end, end);
      tasks.add(task);
    },
    confirm(phase, which) {
      const chosen = [...tasks].filter((task) => which === 'all' || !task.isCertain());
      for (const task of chosen) tasks.delete(task);
      return unlessAborted(Promise.all(chosen.map((task) => confirmOne(phase, task))), signal);
    },
  };
}

function overturned({ message, explanation, ...judgement }: Judgement): Judgement {
  const hint = [CAUSES, explanation?.hint].filter(Boolean).join(' ');
  return {
    ...judgement,
    message: `${WENT_AHEAD}, but it did not complete: ${message}`,
    explanation: { events: [], logs: [], ...explanation, hint },
  };
}
