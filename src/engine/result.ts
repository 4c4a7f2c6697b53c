// Derives a command's result from its journal. Nothing else decides whether a command succeeded.
import type { Problem } from '../model/errors.js';
import type { ResourceResult, ResultEvent, Status, TaskOutcome } from '../model/events.js';
import { type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import { startsTask } from '../plan/change.js';
import { imagesOf } from '../workloads/images.js';
import { appliedObjects, type JournalEntry, type Reported, temporaryObjects } from './journal.js';

const MAY_BE_RUNNING: TaskOutcome[] = ['running', 'pending', 'unknown'];

export function resultOf(entries: readonly JournalEntry[]): Omit<ResultEvent, 'type' | 'schemaVersion' | 'durationMs'> {
  const stopped = entries.findLast((entry) => entry.type === 'stopped');
  const resources = resourcesOf(entries);
  const rollbackProblems = entries.flatMap((entry) => (entry.type === 'rollback-failed' ? entry.problems : []));
  const errors = [
    ...(stopped?.problems ?? []),
    ...rollbackProblems,
    ...(stopped ? runningTasks(entries, resources) : []),
  ];

  function status(): Status {
    if (stopped?.cause === 'interrupted') return 'interrupted';
    const hasFailed = resources.some(
      ({ action, verdict, state }) => action === 'failed' || verdict === 'failed' || state === 'trouble',
    );
    if (hasFailed || rollbackProblems.length > 0 || stopped?.cause === 'error') return 'failure';
    if (stopped?.cause === 'timeout' || resources.some(({ verdict }) => verdict === 'timed-out')) return 'timeout';
    return stopped || resources.some(({ action }) => action === 'not-attempted') ? 'failure' : 'success';
  }
  return { status: status(), ...reportedIn(entries), ...canaryOf(entries), errors, resources };
}

function canaryOf(entries: readonly JournalEntry[]): Pick<ResultEvent, 'canary'> {
  const last = entries.findLast((entry) => entry.type === 'canary');
  if (!last || last.state === 'planned') return {};
  const { type: _type, state, ...step } = last;
  return { canary: { ...step, passed: state === 'passed', removed: temporaryObjects(entries).length === 0 } };
}

function reportedIn(entries: readonly JournalEntry[]): Reported {
  const fields = entries.flatMap((entry): [string, unknown][] => {
    if (entry.type === 'restored') return [['rollbackTo', entry.revision]];
    return entry.type === 'reported' ? Object.entries(entry.fields).filter(([, value]) => value !== undefined) : [];
  });
  return Object.fromEntries(fields);
}

function resourcesOf(entries: readonly JournalEntry[]): ResourceResult[] {
  const results = new Map<string, ResourceResult>();
  const inFlight = new Map<string, ObjectRef>();
  const add = (result: ResourceResult) => results.has(refKey(result)) || results.set(refKey(result), { ...result });
  const update = (ref: ObjectRef, fields: Partial<ResourceResult>) =>
    Object.assign(results.get(refKey(ref)) ?? {}, fields);
  const noteImages = (ref: ObjectRef, object: KubeObject | undefined) => {
    const images = object ? imagesOf(object) : [];
    if (images.length > 0) update(ref, { images });
  };

  for (const entry of entries) {
    if (entry.type === 'applied' && entry.phase === 'rollback' && entry.action !== 'unchanged')
      update(entry.change.ref, { rolledBack: true });
    // The rest of a rollback is about the old version, so it is not this deploy's outcome.
    if ('phase' in entry && entry.phase === 'rollback') continue;
    switch (entry.type) {
      case 'planned':
        add(entry.resource);
        noteImages(entry.resource, entry.change?.object);
        break;
      case 'kind-served':
        if (refKey(entry.planned) !== refKey(entry.change.ref)) results.delete(refKey(entry.planned));
        break;
      case 'observed':
        update(entry.resource, entry.aftermath);
        break;
      case 'sending':
        inFlight.set(refKey(entry.resource), entry.resource);
        break;
      case 'applied':
        inFlight.delete(refKey(entry.change.ref));
        noteImages(entry.change.ref, entry.object);
        break;
      case 'not-applied':
        inFlight.delete(refKey(entry.resource));
        if (entry.line !== undefined) update(entry.resource, { line: entry.line });
        break;
      case 'action':
      case 'change': {
        const { resource, phase, action, reason, message } = entry;
        add({ ...resource, phase, action });
        update(resource, { action, ...(reason && { reason }), ...(message && { message }) });
        break;
      }
      case 'verdict': {
        const { type: _type, phase, resource, ...judgement } = entry;
        const earlier = results.get(refKey(resource));
        // In validate, the verdict is on an earlier deploy's task, which may have the same name as this one's.
        if (!earlier || phase === 'validate') break;
        const { reason: _reason, exitCode: _exitCode, explanation: _explanation, ...unjudged } = earlier;
        results.set(refKey(resource), { ...unjudged, ...judgement });
      }
    }
  }
  const message = 'the deploy stopped during its write, which may have taken effect';
  for (const ref of inFlight.values()) update(ref, { action: 'failed', reason: 'Interrupted', message });
  return [...results.values()];
}

function runningTasks(entries: readonly JournalEntry[], resources: readonly ResourceResult[]): Problem[] {
  const earlier = new Map<string, ObjectRef>();
  for (const entry of entries) {
    if (entry.type === 'awaiting-earlier-task') earlier.set(refKey(entry.resource), entry.resource);
    if (entry.type === 'verdict') earlier.delete(refKey(entry.resource));
  }
  const ended = new Set(resources.filter(({ task }) => task && !MAY_BE_RUNNING.includes(task)).map(refKey));
  const own = [...appliedObjects(entries).values()].filter(
    ({ change, judged }) => startsTask(change) && !judged && !ended.has(refKey(change.ref)),
  );
  return [
    ...own.map(({ change, object }) => {
      const advice = object.metadata.labels?.[TASK_OF_SET] ? ' The next deploy waits for it to end.' : '';
      return { resource: change.ref, message: `this task is still running.${advice}` };
    }),
    ...[...earlier.values()].map((resource) => ({
      resource,
      message: 'this task of an earlier deploy is still running.',
    })),
  ];
}
