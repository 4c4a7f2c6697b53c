// The wording that `history` and `status` share.
import type { StartEvent } from '../../model/events.js';
import type { Release, SetName } from '../../model/release.js';
import { listSome } from '../../model/text.js';
import type { Tone } from '../line.js';

export function statusTone(status: Release['status']): Tone {
  if (status === 'success') return 'good';
  if (status === 'failure') return 'bad';
  return status === 'running' ? 'heading' : 'warning';
}

/** `namespace shop of context eu, --inventory web`. */
export function describeSet({ inventory, selector, global }: SetName, { namespace, context }: StartEvent): string {
  const place = global ? `global-deploy in context ${context}` : `namespace ${namespace} of context ${context}`;
  const flags = [inventory && `--inventory ${inventory}`, selector && `--selector ${selector}`].filter(Boolean);
  return flags.length > 0 ? `${place}, ${flags.join(' ')}` : place;
}

/** `40s`, `5m`, `30h`, `3d`. The time is by another machine's clock, so it may be in the future. */
export function age(time: string, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time)) / 1000));
  if (Number.isNaN(seconds)) return '?';
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** `--current-sha` may also be a tag, which is kept whole. */
export function shortCommit(sha: string): string {
  return /^[0-9a-f]{12,}$/i.test(sha) ? sha.slice(0, 7) : sha;
}

export function describeNotes({ rollback, failure, restoredTo, tasks, stored, status, options }: Release): string {
  // A release that has not ended by itself lists the tasks that it planned.
  const ran = status === 'running' || status === 'interrupted' ? 'may have run' : 'ran';
  const notes = [
    rollback && `rollback to ${rollback.to}`,
    failure && [failure.resource, failure.reason].filter(Boolean).join(': '),
    restoredTo !== undefined && (options.canary ? `${restoredTo} runs instead` : `undone to ${restoredTo}`),
    tasks.length > 0 && `${ran} ${listSome(tasks, 2)}`,
    stored === false && 'objects not stored',
  ];
  return notes.filter(Boolean).join('; ');
}
