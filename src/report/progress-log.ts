// Paces `progress` events for a log. A rollout sends several for each pod, which is more than anyone reads.
import type { ProgressEvent } from '../model/events.js';
import { type ObjectRef, refKey } from '../model/object.js';
import type { Line } from './line.js';
import type { RunProgress, Wait } from './run-progress.js';
import type { Level } from './settings.js';
import { countdown, describeWait, MOST_WAITS } from './wait-lines.js';

/** An object's first line often says only that its controller has yet to act, so the second comes sooner. */
const FIRST_UPDATE_MS = 3000;
/** Shorter than the heartbeat, which is for a wait in which nothing changes. */
const LATER_UPDATES_MS = 12_000;
/** The countdowns of all workloads begin within moments, and share a line. */
const COUNTDOWN_GATHER_MS = 250;

export interface ProgressLog {
  /** Call it after `RunProgress` has seen the event. */
  add(event: ProgressEvent): void;
  /** Brings a task's state up to date ahead of its first log line. */
  beforeLogOf(resource: ObjectRef): void;
  /** Forgets the phase, with any update that it has not logged. */
  reset(): void;
}

/** Logs an object's first state and any new trouble at once, and otherwise its latest state every few seconds. */
export function createProgressLog(
  progress: RunProgress,
  log: (level: Level, lines: Line[]) => void,
  isPaced: boolean,
): ProgressLog {
  const logged = new Map<string, Wait>();
  /** Logged since the last update. Among many pods, the worst trouble can change back and forth with each of them. */
  const recentTroubles = new Set<string>();
  const tasksWithLogs = new Set<string>();
  let timers: { update?: NodeJS.Timeout; countdown?: NodeJS.Timeout } = {};
  let updatedAt: number | undefined;

  const hasChanged = ({ resource, message }: Wait) => logged.get(refKey(resource))?.message !== message;
  const markLogged = (wait: Wait) => logged.set(refKey(wait.resource), wait);
  const troubleKey = ({ resource, reason }: Wait) => `${refKey(resource)} ${reason}`;

  function isNewTrouble(wait: Wait, last: Wait | undefined): boolean {
    if (!wait.trouble) return false;
    return !last?.trouble || (last.reason !== wait.reason && !recentTroubles.has(troubleKey(wait)));
  }

  function logWait(wait: Wait) {
    markLogged(wait);
    if (wait.trouble) recentTroubles.add(troubleKey(wait));
    const text = `${progress.name(wait.resource)}: ${describeWait(wait)}`;
    log(wait.trouble ? 'warn' : 'info', [{ text, tone: wait.trouble ? 'warning' : undefined }]);
  }

  function logUpdates() {
    timers.update = undefined;
    recentTroubles.clear();
    const changed = progress.waits().filter(hasChanged);
    if (changed.length > 0) updatedAt = Date.now();
    const rest = changed.slice(MOST_WAITS);
    changed.slice(0, MOST_WAITS).forEach(logWait);
    rest.forEach(markLogged);
    if (rest.length > 0) log('info', [{ text: `and ${rest.length} more, of ${progress.current.waits.size} waiting` }]);
  }

  function logCountdown() {
    timers.countdown = undefined;
    const waits = progress.waits().filter(({ until }) => until !== undefined);
    if (waits.length > 0) log('info', [{ text: countdown(waits, progress) }]);
  }

  return {
    add({ resource, message }) {
      const wait = progress.current.waits.get(refKey(resource));
      const last = logged.get(refKey(resource));
      if (!wait) {
        logged.delete(refKey(resource));
        log('info', [{ text: `${progress.name(resource)}: ${message}` }]);
      } else if (!isPaced || isNewTrouble(wait, last)) {
        logWait(wait);
      } else if (wait.until !== undefined && last?.until === undefined) {
        markLogged(wait);
        timers.countdown ??= setTimeout(logCountdown, COUNTDOWN_GATHER_MS).unref();
      } else if (!last) {
        logWait(wait);
      } else {
        const delayMs = updatedAt === undefined ? FIRST_UPDATE_MS : updatedAt + LATER_UPDATES_MS - Date.now();
        timers.update ??= setTimeout(logUpdates, Math.max(delayMs, 0)).unref();
      }
    },
    beforeLogOf(resource) {
      const key = refKey(resource);
      if (tasksWithLogs.has(key)) return;
      tasksWithLogs.add(key);
      const wait = progress.current.waits.get(key);
      if (wait && hasChanged(wait)) logWait(wait);
    },
    reset() {
      for (const timer of Object.values(timers)) clearTimeout(timer);
      timers = {};
      updatedAt = undefined;
      logged.clear();
      recentTroubles.clear();
      tasksWithLogs.clear();
    },
  };
}
