import type { Problem } from '../model/errors.js';
import type {
  ActionEvent,
  Aftermath,
  CanaryEvent,
  ChangeEvent,
  Phase,
  ResourceResult,
  ResultEvent,
  VerdictEvent,
} from '../model/events.js';
import { type ObjectRef, type OwnerReference, refKey, refOf } from '../model/object.js';
import type { Inventory } from '../plan/inventory.js';
import type { Change, LiveObject } from '../plan/plan.js';
import type { ApplyResult } from '../plan/rollback.js';

/** Something that happened during a command. */
export type JournalEntry =
  | ActionEvent
  | ChangeEvent
  | VerdictEvent
  | CanaryEvent
  /** The object is part of the command, and appears in its result. */
  | { type: 'planned'; resource: ResourceResult; change?: Change }
  /** A write is about to be sent. Until its outcome is journalled, it may or may not have taken effect. */
  | { type: 'sending'; phase: Phase; resource: ObjectRef }
  | AppliedEntry
  /** Unless the server `refused` it, a write that failed may have taken effect. */
  | { type: 'not-applied'; phase: Phase; resource: ObjectRef; line?: number; refused?: boolean }
  | { type: 'awaiting-earlier-task'; resource: ObjectRef }
  /** The object was deleted or now belongs to someone else, so the inventory no longer has to list it. */
  | { type: 'released'; resource: ObjectRef }
  /** The change that replaces one whose type was a guess. If its scope was wrong too, it has another `ref`. */
  | { type: 'kind-served'; planned: ObjectRef; change: Change }
  /** An object of the canary. While it is `sending`, it may or may not exist, and has no UID. */
  | { type: 'temporary'; state: 'sending' | 'created' | 'removed'; live: LiveObject }
  /** The cluster deletes this Job, and what it owns, soon after the command has died. */
  | { type: 'expiry'; namespace: string; owner: OwnerReference }
  | { type: 'recorded'; inventory: Inventory }
  | { type: 'rollback-failed'; problems: readonly Problem[] }
  /** `--rollback-on-failure` has put this release back. */
  | { type: 'restored'; revision: number }
  /** Further fields of the result. They never affect the status. */
  | { type: 'reported'; fields: Reported }
  | { type: 'stopped'; cause: StopCause; problems: readonly Problem[] }
  /** What was found after the command had stopped. It never affects the status. */
  | { type: 'observed'; resource: ObjectRef; aftermath: Aftermath };

export type Reported = Pick<
  ResultEvent,
  'commit' | 'revision' | 'rollbackTo' | 'rollbackCommand' | 'set' | 'releases' | 'lock' | 'notCompared'
>;

/** `halted` means that the reason is in earlier entries. */
export type StopCause = 'interrupted' | 'timeout' | 'error' | 'halted';

export interface AppliedEntry extends ApplyResult {
  type: 'applied';
  phase: Phase;
  /** The `performance.now()` at which the server gave `object`. */
  observedAt: number;
}

/** The append-only record of a command. The result and the exit code are derived from it, in result.ts. */
export interface Journal {
  append(entry: JournalEntry): void;
  readonly entries: readonly JournalEntry[];
}

export function createJournal(): Journal {
  const entries: JournalEntry[] = [];
  return { entries, append: (entry) => void entries.push(entry) };
}

/** The last time that each object was applied, by `refKey`, and whether it has had a verdict since. */
export function appliedObjects(entries: readonly JournalEntry[]): Map<string, AppliedEntry & { judged: boolean }> {
  const applied = new Map<string, AppliedEntry & { judged: boolean }>();
  for (const entry of entries) {
    if (entry.type === 'applied') applied.set(refKey(entry.change.ref), { ...entry, judged: false });
    const earlier = entry.type === 'verdict' && applied.get(refKey(entry.resource));
    if (earlier) earlier.judged = true;
  }
  return applied;
}

/** The changes whose kinds the cluster has begun to serve, by the `refKey` that was planned. */
export function resolvedChanges(entries: readonly JournalEntry[]): Map<string, Change> {
  return new Map(
    entries.flatMap((entry) => (entry.type === 'kind-served' ? [[refKey(entry.planned), entry.change]] : [])),
  );
}

/** The `refKey` of each object that has been pruned. */
export function prunedObjects(entries: readonly JournalEntry[]): Set<string> {
  return new Set(
    entries.flatMap((entry) => (entry.type === 'action' && entry.action === 'pruned' ? refKey(entry.resource) : [])),
  );
}

/** The inventory as the latest `record` stage left it. */
export function recordedInventory(entries: readonly JournalEntry[]): Inventory | undefined {
  return entries.findLast((entry) => entry.type === 'recorded')?.inventory;
}

/** The objects of the canary that exist, or may. */
export function temporaryObjects(entries: readonly JournalEntry[]): LiveObject[] {
  const latest = new Map(
    entries.flatMap((entry) => (entry.type === 'temporary' ? [[refKey(refOf(entry.live.object)), entry]] : [])),
  );
  return [...latest.values()].flatMap(({ state, live }) => (state === 'removed' ? [] : live));
}

export function expiryIn(entries: readonly JournalEntry[], namespace: string): OwnerReference | undefined {
  return entries.flatMap((entry) => (entry.type === 'expiry' && entry.namespace === namespace ? entry.owner : []))[0];
}

/** Whether an object of the set has been sent in a phase after `predeploy`. A canary's own objects do not count. */
export function isPastPredeploy(entries: readonly JournalEntry[]): boolean {
  return entries.some((entry) => entry.type === 'sending' && entry.phase !== 'predeploy');
}
