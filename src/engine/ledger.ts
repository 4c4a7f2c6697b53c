import type { DavitEvent, ResourceResult } from '../model/events.js';
import { type ObjectRef, refKey } from '../model/object.js';

/** Keeps what has become of each object, by listening to the events. */
export interface Ledger {
  /** Lists an object, unless it is listed already. */
  open(entry: ResourceResult): void;
  amend(ref: ObjectRef, change: Partial<ResourceResult>): void;
  hear(event: DavitEvent): void;
  entries(): ResourceResult[];
}

export function createLedger(): Ledger {
  const entries = new Map<string, ResourceResult>();

  function amend(ref: ObjectRef, change: Partial<ResourceResult>): void {
    const entry = entries.get(refKey(ref));
    if (entry) Object.assign(entry, change);
  }

  function open(entry: ResourceResult): void {
    if (!entries.has(refKey(entry))) entries.set(refKey(entry), entry);
  }

  function hear(event: DavitEvent): void {
    // What happens in these phases is not this deploy's outcome: an earlier deploy's task, the old version put back.
    if ('phase' in event && (event.phase === 'validate' || event.phase === 'rollback')) return;
    if (event.type === 'action' || event.type === 'change') {
      const { resource, phase, action, reason, message } = event;
      open({ ...resource, phase, action });
      amend(resource, { action, ...(reason && { reason }), ...(message && { message }) });
    } else if (event.type === 'verdict') {
      const { type: _type, phase: _phase, resource, ...judgement } = event;
      amend(resource, judgement);
    }
  }

  return { open, amend, hear, entries: () => [...entries.values()] };
}
