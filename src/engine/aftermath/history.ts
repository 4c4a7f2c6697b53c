import type { ResourceResult } from '../../model/events.js';
import { dig, jsonEqual } from '../../model/json.js';
import { type KubeObject, refKey } from '../../model/object.js';
import { liveOf } from '../../plan/change.js';
import type { Change } from '../../plan/plan.js';
import type { JournalEntry } from '../journal.js';
import { resultOf } from '../result.js';

/** What a command did to one object of its plan. */
export interface History {
  change: Change;
  result: ResourceResult;
  /** The live object that the plan was made from. */
  before?: KubeObject;
  /** What the server stored, before any rollback. For an unchanged object, it is the live one. */
  written?: KubeObject;
  /** What the server stored in a rollback. */
  restored?: KubeObject;
  /** The server refused the write. */
  isRefused?: boolean;
}

export function historiesOf(entries: readonly JournalEntry[]): History[] {
  const known = new Map<string, Pick<History, 'change' | 'written' | 'restored' | 'isRefused'>>();
  for (const entry of entries) {
    if (entry.type === 'planned' && entry.change) {
      const key = refKey(entry.resource);
      known.set(key, { ...known.get(key), change: entry.change });
    }
    if (entry.type === 'not-applied' && entry.phase !== 'rollback') {
      const found = known.get(refKey(entry.resource));
      if (found) found.isRefused = entry.refused;
    }
    if (entry.type === 'applied' && entry.phase === 'rollback') {
      const found = known.get(refKey(entry.change.ref));
      if (found) found.restored = entry.object;
    }
    if (entry.type === 'applied' && entry.phase !== 'rollback') {
      const key = refKey(entry.change.ref);
      // An object may be written twice, and only the first write saw it as it was before the command.
      const earlier = known.get(key);
      known.set(key, { change: earlier?.written ? earlier.change : entry.change, written: entry.object });
    }
  }
  return resultOf(entries).resources.flatMap((result) => {
    const found = known.get(refKey(result));
    return found ? { ...found, result, before: liveOf(found.change) } : [];
  });
}

/** A write that failed may have taken effect all the same, if its answer was lost or it began with a deletion. */
export function mayHaveBeenWritten({ change, written, result, isRefused }: History): boolean {
  return written === undefined && result.action === 'failed' && (!isRefused || change.action === 'recreate');
}

/** Whether the command's write gave a workload another pod template. */
export function changedTemplate({ before, written }: History): boolean {
  return written !== undefined && !jsonEqual(dig(before, 'spec', 'template'), dig(written, 'spec', 'template'));
}
