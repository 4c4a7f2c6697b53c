// What the summary says about releases, and about going back.
import { ROLLBACK_FAILED } from '../model/errors.js';
import type { ResourceResult, ResultEvent, StartEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import type { Line } from './line.js';

function rollbackFailures({ errors }: ResultEvent) {
  return errors.filter(({ message }) => message.startsWith(ROLLBACK_FAILED));
}

/** `rolledBack` says only that the old version was written. If that then failed, nobody should be told that it is back. */
export function withoutFailedRollbacks(result: ResultEvent): ResultEvent {
  const failures = rollbackFailures(result);
  const named = new Set(failures.flatMap(({ resource }) => (resource ? refKey(resource) : [])));
  // A failure that names no object may have cut short the wait for any workload.
  const isGeneral = failures.some(({ resource }) => !resource);
  const hasFailed = (resource: ResourceResult) =>
    named.has(refKey(resource)) || (isGeneral && (resource.images ?? resource.serving) !== undefined);
  const resources = result.resources.map((resource) =>
    hasFailed(resource) ? { ...resource, rolledBack: false } : resource,
  );
  return { ...result, resources };
}

export function revisionLines(result: ResultEvent, { command }: StartEvent): Line[] {
  const { revision, rollbackTo } = result;
  const own = revision === undefined ? [] : [{ text: `Release: ${revision}` }];
  if (rollbackTo === undefined) return own;
  if (command === 'rollback') {
    const text = revision === undefined ? 'Rollback to' : `Release: ${revision}, a rollback to`;
    return revision === rollbackTo ? own : [{ text: `${text} release ${rollbackTo}` }];
  }
  if (rollbackFailures(result).length > 0) return own;
  return [...own, { text: `Running now: release ${rollbackTo}`, tone: 'warning' }];
}

/** The command has no margin and no label, so it is not wrapped and can be copied. */
export function goBackLines({ rollbackCommand }: ResultEvent): Line[] {
  if (!rollbackCommand) return [];
  return [
    { text: '' },
    { text: 'To go back to the last good release, run:' },
    { text: rollbackCommand, tone: 'heading' },
  ];
}
