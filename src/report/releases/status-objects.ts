// The objects of `status`: what is wrong first, then the workloads, and a count of the rest.
import { groupBy } from '../../model/collections.js';
import type { ResourceResult } from '../../model/events.js';
import { count, listSome } from '../../model/text.js';
import { evidence } from '../failures.js';
import type { Line, Tone } from '../line.js';
import { OUTCOMES } from '../wording.js';
import { type Page, render } from './page.js';
import { type Column, table } from './table.js';

/** In the order in which they are shown. */
const STATES = {
  failed: 'bad',
  'timed out': 'bad',
  trouble: 'bad',
  missing: 'bad',
  drifted: 'warning',
  waiting: 'warning',
  running: 'warning',
  pending: 'warning',
  unverified: 'warning',
  unknown: 'warning',
  ready: 'good',
  succeeded: 'good',
} satisfies Record<string, Tone>;
type State = keyof typeof STATES;

const WORKLOADS = [
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'ReplicaSet',
  'ReplicationController',
  'CronJob',
  'Job',
  'Pod',
];
const MOST_IN_ONE_STATE = 15;
/** More healthy objects than this, apart from workloads, are only counted. */
const MOST_OTHERS = 5;
const MOST_EXPLAINED = 3;

function stateOf({ verdict, state, drift, task }: ResourceResult): State {
  if (verdict === 'failed' || task === 'failed') return 'failed';
  if (verdict === 'timed-out') return 'timed out';
  if (state === 'trouble') return 'trouble';
  if (drift === 'missing') return 'missing';
  if (task === 'running' || task === 'pending') return task;
  if (drift === 'changed') return 'drifted';
  return task === 'succeeded' ? task : (verdict ?? state ?? 'unknown');
}

function detailOf(resource: ResourceResult): string {
  const { verdict, state, reason, message, drift, driftedFields = [] } = resource;
  const shown = stateOf(resource);
  const health = [shown === 'drifted' && (verdict ? OUTCOMES[verdict] : state), reason, message]
    .filter(Boolean)
    .join(': ');
  const fields = driftedFields.length > 0 ? ` in ${listSome(driftedFields, 4)}` : '';
  const detail = [drift === 'changed' && `differs from the release${fields}`, health].filter(Boolean).join('; ');
  if (detail || (shown !== 'missing' && shown !== 'unknown')) return detail;
  return shown === 'missing' ? 'it is in the release, but not in the cluster' : 'it could not be read';
}

/** `12 ConfigMap, 3 Service`. */
function countKinds(resources: ResourceResult[]): string {
  const kinds = [...groupBy(resources, ({ kind }) => kind)].sort(([, a], [, b]) => b.length - a.length);
  return listSome(
    kinds.map(([kind, group]) => `${group.length} ${kind}`),
    6,
  );
}

function explain(resource: ResourceResult, page: Page): Line[] {
  const hint = resource.explanation?.hint;
  const lines: Line[] = [...evidence(resource), ...(hint ? [{ text: `What to do: ${hint}`, margin: '  ' }] : [])];
  return lines.length > 0 ? [{ text: '' }, { text: `About ${page.name(resource)}:`, tone: 'heading' }, ...lines] : [];
}

export function objectRows(resources: ResourceResult[], page: Page): string[] {
  if (resources.length === 0) return ['No objects were found.'];
  const isWorkload = ({ kind, images }: ResourceResult) => images !== undefined || WORKLOADS.includes(kind);
  const isOther = (resource: ResourceResult) => stateOf(resource) === 'ready' && !isWorkload(resource);
  const others = resources.filter(isOther);
  const folds = others.length > MOST_OTHERS;
  const byState = groupBy([...resources.filter((resource) => !isOther(resource)), ...(folds ? [] : others)], stateOf);
  const groups = [...byState].sort(([a], [b]) => Object.keys(STATES).indexOf(a) - Object.keys(STATES).indexOf(b));
  const shown = groups.flatMap(([, group]) => group.slice(0, MOST_IN_ONE_STATE));

  const counts = groups.flatMap(([state, group]): Line[] => {
    const rest = [...group.slice(MOST_IN_ONE_STATE), ...(folds && state === 'ready' ? others : [])];
    return rest.length > 0
      ? [{ label: `${rest.length} more ${state}: `, text: countKinds(rest), tone: STATES[state] }]
      : [];
  });
  if (folds && !byState.has('ready'))
    counts.push({ label: `${others.length} ready: `, text: countKinds(others), tone: 'good' });
  const unchecked = resources.filter((resource) => resource.drift === 'unknown' && stateOf(resource) !== 'unknown');
  if (unchecked.length > 0)
    counts.push({ text: `Drift could not be checked for ${count(unchecked.length, 'object')}.`, tone: 'warning' });

  const columns: Column<ResourceResult>[] = [
    { title: 'STATE', cell: (resource) => ({ text: stateOf(resource), tone: STATES[stateOf(resource)] }) },
    { title: 'OBJECT', cell: (resource) => ({ text: page.name(resource) }) },
    { title: 'DETAIL', cell: (resource) => ({ text: detailOf(resource) }), wraps: true },
  ];
  const explanations = shown.map((resource) => explain(resource, page)).filter((lines) => lines.length > 0);
  return [
    ...(shown.length > 0 ? table(shown, columns, 2, page) : []),
    ...render([...counts, ...explanations.slice(0, MOST_EXPLAINED).flat()], page),
  ];
}
