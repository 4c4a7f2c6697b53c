import type { Action, CanaryEvent, DavitEvent, Phase, PlanEvent, StartEvent, Verdict } from '../model/events.js';
import { describeFrom, type ObjectRef, refKey } from '../model/object.js';

export interface Wait {
  resource: ObjectRef;
  message: string;
  reason?: string;
  trouble: boolean;
  since: number;
  /** When a wait of a fixed length ends. */
  until?: number;
}

export interface PhaseRun {
  phase: Phase;
  /** Its position among the phases that have started, counting from 1. */
  number: number;
  /** A target is validated before any is written to, and again at its turn. Both count as one phase. */
  repeated: boolean;
  since: number;
  actions: Map<string, Action>;
  verdicts: Map<string, Verdict>;
  waits: Map<string, Wait>;
}

/** The state of a run, built from its events. */
export class RunProgress {
  start: StartEvent = { type: 'start', command: 'deploy', context: '', namespace: '' };
  plan: PlanEvent['phases'] = [];
  /** The latest step of the canary. */
  canary?: CanaryEvent;
  /** The phase that is running, or that ran last. */
  current: PhaseRun = this.#begin('validate');

  update(event: DavitEvent): void {
    const { actions, verdicts, waits } = this.current;
    if (event.type === 'start') this.start = event;
    if (event.type === 'plan') this.plan = event.phases;
    if (event.type === 'canary') this.canary = event;
    if (event.type === 'phase' && event.state === 'started') this.current = this.#begin(event.phase, this.current);
    if (event.type !== 'action' && event.type !== 'verdict' && event.type !== 'progress') return;

    const key = refKey(event.resource);
    if (event.type === 'action') actions.set(key, event.action);
    if (event.type === 'verdict') verdicts.set(key, event.verdict);
    if (event.type === 'progress' && event.state !== 'done') {
      const since = waits.get(key)?.since ?? Date.now();
      const { resource, reason, message, state, remainingMs } = event;
      const until = remainingMs === undefined ? undefined : Date.now() + remainingMs;
      waits.set(key, { resource, reason, message, trouble: state === 'trouble', since, until });
    } else {
      waits.delete(key);
    }
  }

  name(resource: ObjectRef): string {
    return describeFrom(this.start.namespace, resource);
  }

  /** The current waits: those in trouble first, then the oldest. */
  waits(): Wait[] {
    const all = [...this.current.waits.values()];
    return [...all.filter((wait) => wait.trouble), ...all.filter((wait) => !wait.trouble)];
  }

  #begin(phase: Phase, previous?: PhaseRun): PhaseRun {
    const repeated = phase === 'validate' && previous?.number === 1;
    const number = previous ? previous.number + Number(!repeated) : 0;
    return { phase, number, repeated, since: Date.now(), actions: new Map(), verdicts: new Map(), waits: new Map() };
  }
}
