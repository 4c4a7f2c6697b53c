// The table in the summary of a run that did not succeed: what serves, which tasks ran, and what stays changed.
import { groupBy } from '../model/collections.js';
import type { ResourceResult, ResultEvent } from '../model/events.js';
import { type Answer, configAnswer, servingAnswer, taskAnswer } from './answers.js';
import { canaryAnswer, stepName } from './canary.js';
import type { Line } from './line.js';
import { oneLine } from './plain-text.js';
import type { RunProgress } from './run-progress.js';

const MOST_OBJECTS = 5;
/** A longer name gets a row to itself, which leaves room for the answers in 80 columns. */
const MOST_NAME_WIDTH = 28;

interface Row extends Line {
  topic?: string;
  name?: string;
}

function section(
  topic: string,
  resources: ResourceResult[],
  answerOf: (resource: ResourceResult, progress: RunProgress) => Answer | undefined,
  progress: RunProgress,
): Row[] {
  const answers = resources
    .flatMap((resource) => {
      const answer = answerOf(resource, progress);
      return answer ? { ...answer, name: oneLine(progress.name(resource)) } : [];
    })
    .sort((a, b) => a.rank - b.rank);
  const rest = answers.slice(MOST_OBJECTS);
  const counts = [...groupBy(rest, ({ gist }) => gist)].map(([gist, group]) => `${gist} (${group.length})`);
  const rows: Row[] = [
    ...answers
      .slice(0, MOST_OBJECTS)
      .flatMap(({ name, lines }) => lines.map((line, i) => (i ? line : { ...line, name }))),
    ...(rest.length > 0 ? [{ name: `and ${rest.length} more`, text: counts.join(', ') }] : []),
  ];
  return rows.map((row, i) => (i ? row : { ...row, topic }));
}

/** That a rollout has failed is explained below the table. This is for those that davit stopped watching. */
function rollouts(topic: string, resources: ResourceResult[], progress: RunProgress): Row[] {
  const names = resources.filter(({ serving }) => serving?.rollingOut).map((resource) => progress.name(resource));
  if (names.length === 0) return [];
  const name = names.length > 1 ? `${names.length} workloads` : oneLine(names.join());
  return [{ topic, name, text: 'goes on in the cluster, without davit', tone: 'warning' }];
}

function align(rows: Row[]): Line[] {
  const topicWidth = Math.max(...rows.map(({ topic = '' }) => topic.length));
  const nameWidth = Math.max(...rows.map(({ name = '' }) => (name.length > MOST_NAME_WIDTH ? 0 : name.length)));
  const labelOf = (topic: string, name: string) => `${topic.padEnd(topicWidth)}  ${name.padEnd(nameWidth)}  `;
  return rows.flatMap(({ topic = '', name = '', ...line }) =>
    name.length > nameWidth
      ? [
          { text: labelOf(topic, name).trimEnd(), tone: line.tone },
          { ...line, label: labelOf('', '') },
        ]
      : { ...line, label: labelOf(topic, name) },
  );
}

function canary(result: ResultEvent, progress: RunProgress): Row[] {
  const name = result.canary && stepName(result.canary);
  return canaryAnswer(result, progress).map((line, i) => (i ? line : { ...line, topic: 'Canary', name }));
}

export function aftermathLines(result: ResultEvent, progress: RunProgress): Line[] {
  const { resources } = result;
  const isMigration = ({ phase }: ResourceResult) => phase === 'predeploy';
  const unfailed = resources.filter(({ verdict, rolledBack }) => verdict !== 'failed' && !rolledBack);
  const rows = [
    ...canary(result, progress),
    ...section('Serving', resources, servingAnswer, progress),
    ...rollouts('Rollout', unfailed, progress),
    ...rollouts(
      'Rollback',
      resources.filter(({ rolledBack }) => rolledBack),
      progress,
    ),
    ...section('Migration', resources.filter(isMigration), taskAnswer, progress),
    ...section(
      'Task',
      resources.filter((resource) => !isMigration(resource)),
      taskAnswer,
      progress,
    ),
    ...section('Config', resources, configAnswer, progress),
  ];
  return rows.length > 0 ? [{ text: '' }, ...align(rows)] : [];
}
