// The words of a preview, for text and Markdown alike.
import { groupBy } from '../model/collections.js';
import type { ChangeEvent, NotCompared, StartEvent } from '../model/events.js';
import { describeFrom } from '../model/object.js';
import { count, listSome } from '../model/text.js';

const VERBS: Record<ChangeEvent['action'], string> = {
  created: 'create',
  configured: 'change',
  'serverside-applied': 'apply',
  replaced: 'replace',
  pruned: 'prune',
  'prune-skipped': 'skip',
  unchanged: 'leave unchanged',
  'not-compared': 'not compared',
};
const MAX_KINDS = 10;

export function wouldChange({ action }: { action: string }): boolean {
  return !['unchanged', 'prune-skipped', 'not-compared'].includes(action);
}

export function verbOf({ action, runs }: ChangeEvent, { command }: StartEvent): string {
  if (runs) return 'run';
  return command === 'delete' && action === 'pruned' ? 'delete' : VERBS[action];
}

export function subjectOf({ resource }: ChangeEvent, { namespace }: StartEvent): string {
  return describeFrom(namespace, resource);
}

export function causeOf({ reason, message, temporary }: ChangeEvent): string {
  return [reason && `(${reason})`, message, temporary && 'for the canary only'].filter(Boolean).join(' ');
}

/** `Plan: 1 to change, 2 to leave unchanged.` It has no text of the user's or the cluster's. */
export function planTally(all: readonly ChangeEvent[], start: StartEvent, notCompared?: NotCompared): string {
  const changes = all.filter(({ temporary, action }) => !temporary && action !== 'not-compared');
  const counts = groupBy(changes, (change) => verbOf(change, start));
  const verbs = ['run', 'delete', ...Object.values(VERBS)].filter((verb) => counts.has(verb));
  const parts = verbs.map((verb) => `${counts.get(verb)?.length} to ${verb}`).join(', ');
  const none = start.command === 'delete' ? 'Nothing to delete' : 'No changes';
  const opening = changes.some(wouldChange) ? 'Plan' : `${none}${notCompared ? ' in what was compared' : ''}`;
  return `${opening}${parts && `: ${parts}`}.${notCompared ? ` Not compared: ${countUncompared(notCompared)}.` : ''}`;
}

function countUncompared({ objects, kinds, helmRelease }: NotCompared): string {
  return [
    objects.length > 0 && count(objects.length, 'object'),
    kinds.length > 0 && `the prunes of ${count(kinds.length, 'kind')}`,
    helmRelease !== undefined && "Helm's records",
  ]
    .filter(Boolean)
    .join(', ');
}

/** What was not compared, and why. */
export function uncomparedParts(
  changes: readonly ChangeEvent[],
  start: StartEvent,
  { kinds = [], helmRelease }: Partial<NotCompared> = {},
) {
  // Of these, Secrets are what a set is likely to have.
  const likelyFirst = kinds.toSorted((a, b) => a.length - b.length);
  return [
    ...changes
      .filter(({ action }) => action === 'not-compared')
      .map((change) => ({ subject: subjectOf(change, start), cause: causeOf(change) })),
    ...(kinds.length > 0
      ? [
          {
            subject: listSome(likelyFirst, MAX_KINDS),
            cause: 'these kinds could not be listed, so their prunes are unknown',
          },
        ]
      : []),
    ...(helmRelease === undefined
      ? []
      : [{ subject: `the Helm release "${helmRelease}"`, cause: 'its records could not be read, so it may be live' }]),
  ];
}
