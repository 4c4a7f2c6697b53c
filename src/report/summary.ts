import { formatDuration } from '../model/duration.js';
import { formatProblem } from '../model/errors.js';
import type { Action, ResourceResult, ResultEvent, StartEvent, Status } from '../model/events.js';
import { count, listSome } from '../model/text.js';
import { aftermathLines } from './aftermath.js';
import { canaryLines } from './canary.js';
import { explainFailures } from './failures.js';
import type { Line, Tone } from './line.js';
import { isPreview } from './preview.js';
import { goBackLines, revisionLines, withoutFailedRollbacks } from './release-lines.js';
import type { RunProgress } from './run-progress.js';
import { capitalize, outcomeWord, resultTitle, tally } from './wording.js';

export const TONES: Record<Status, Tone> = {
  success: 'good',
  failure: 'bad',
  timeout: 'warning',
  interrupted: 'warning',
};
const WRITES: Action[] = ['created', 'configured', 'replaced', 'serverside-applied', 'unchanged'];
const STALE_IN_FULL = 3;

export interface Summary {
  /** `Result: SUCCESS`. */
  title: Line;
  /** Ends with the explanation of any failures, and then the command that goes back. */
  body: Line[];
}

/** `4 applied (1 created, 1 configured, 2 unchanged), 1 pruned, 1 skipped`. */
function countActions(resources: ResourceResult[], start: StartEvent): string {
  const actions = resources.flatMap(({ action, temporary }) => (temporary ? [] : action));
  const written = actions.filter((action) => WRITES.includes(action));
  const others = tally(
    actions.filter((action) => !WRITES.includes(action)),
    start,
  );
  return [written.length > 0 && `${written.length} applied (${tally(written, start)})`, others]
    .filter(Boolean)
    .join(', ');
}

function counts({ status, resources, durationMs }: ResultEvent, { start }: RunProgress): string {
  const writes = !isPreview(start) && !['watch', 'run'].includes(start.command);
  const text = writes
    ? countActions(resources, start)
    : tally(
        resources.flatMap(({ verdict }) => verdict ?? []),
        start,
      );
  if (!text && start.command === 'delete' && status === 'success') return 'No objects were left to delete';
  return text ? `${text} in ${formatDuration(durationMs)}` : `Ended after ${formatDuration(durationMs)}`;
}

/** What a success has released. The images of the objects that it changed come first. */
function release({ status, resources, commit }: ResultEvent): Line[] {
  const changedFirst = [...resources.filter(({ action }) => action !== 'unchanged'), ...resources];
  const images = status === 'success' ? [...new Set(changedFirst.flatMap(({ images = [] }) => images))] : [];
  return [
    ...(images.length > 0 ? [{ label: images.length > 1 ? 'Images: ' : 'Image: ', text: listSome(images) }] : []),
    ...(commit ? [{ text: `Commit: ${commit}` }] : []),
  ];
}

function isStale({ verdict, reason }: ResourceResult): boolean {
  return verdict === 'unverified' && reason === 'StaleConfig';
}

/** These pass although their pods do not run all that was deployed, so a name in a list is not enough. */
function staleWorkloads({ resources }: ResultEvent, progress: RunProgress): Line[] {
  const stale = resources.filter((resource) => isStale(resource) && !resource.configRestored);
  if (stale.length === 0) return [];
  const rest = stale.slice(STALE_IN_FULL).map((resource) => progress.name(resource));
  const texts = [
    ...stale.slice(0, STALE_IN_FULL).map((resource) => `${progress.name(resource)}: ${resource.message}`),
    ...(rest.length > 0 ? [`Also ${listSome(rest, 10)}`] : []),
  ];
  return [
    { text: `Unverified (StaleConfig): ${count(stale.length, 'workload')} with old configuration`, tone: 'warning' },
    ...texts.map((text): Line => ({ text, tone: 'warning', margin: '  ' })),
  ];
}

/** Names the objects that were skipped, pruned, unverified or rolled back. */
function notableObjects({ resources }: ResultEvent, progress: RunProgress): Line[] {
  const lines = resources
    .filter(({ action }) => action === 'prune-skipped')
    .map((skipped): Line => {
      const guard = skipped.reason ? ` (${skipped.reason})` : '';
      return { text: `Skipped${guard}: ${progress.name(skipped)}${skipped.message ? `: ${skipped.message}` : ''}` };
    });
  const list = (label: string, test: (resource: ResourceResult) => boolean | undefined, tone?: Tone) => {
    const names = resources.filter(test).map((resource) => progress.name(resource));
    if (names.length > 0) lines.push({ text: `${label}: ${listSome(names, 20)}`, tone });
  };
  list(capitalize(outcomeWord('pruned', progress.start)), ({ action }) => action === 'pruned');
  list('Unverified', (resource) => resource.verdict === 'unverified' && !isStale(resource), 'warning');
  list('Rolled back', ({ rolledBack }) => rolledBack, 'warning');
  return lines;
}

function problems({ errors, status }: ResultEvent): Line[] {
  if (errors.length === 0) return [];
  const lines = errors.map((problem) => ({ text: formatProblem(problem), tone: TONES[status] }));
  const several = status === 'failure' && errors.length > 1;
  return [{ text: '' }, ...(several ? [{ text: `${count(errors.length, 'problem')}:` }] : []), ...lines];
}

/** A successful preview has no summary, because the plan itself is the output. */
export function summarize(reported: ResultEvent, progress: RunProgress, target?: string): Summary | undefined {
  const { start } = progress;
  if (isPreview(start) && reported.status === 'success') return undefined;
  const result = withoutFailedRollbacks(reported);
  return {
    title: { text: resultTitle(result.status, target), tone: TONES[result.status] },
    body: [
      { text: counts(result, progress) },
      // A preview's actions are only what would have happened.
      ...(isPreview(start)
        ? []
        : [
            ...revisionLines(result, start),
            ...release(result),
            ...canaryLines(result, progress),
            ...notableObjects(result, progress),
          ]),
      ...staleWorkloads(result, progress),
      ...aftermathLines(result, progress),
      ...problems(result),
      ...explainFailures(result.resources, progress),
      ...goBackLines(result),
    ],
  };
}
