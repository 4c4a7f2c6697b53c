import { type History, keyOf } from '../oracle/history.js';
import { headersIn } from '../records.js';
import { keyOfPart, type Story } from './story.js';

const fields = (object) =>
  Object.entries(object)
    .map(([key, value]) => (value === true ? key : `${key}=${value}`))
    .join(' ');

const describeDisturbance = ({ what, when, ...rest }) =>
  `  ! ${what} ${fields(rest)} at ${fields(when) || 'the start'}`;

const describePart = ({ kind, name, ...rest }) => `    ${keyOfPart({ kind, name })} ${fields(rest)}`;

export function describeStory({ neighbours, moreNodes = [], helmRevisions = [], steps }: Story): string {
  const lines = steps.flatMap(({ parts, checks = [], flags, disturbances, sequels = [], ...timing }, i) => [
    `deploy-${i + 1} ${fields({ ...flags, ...timing })}`,
    ...parts.map(describePart),
    ...checks.map((check) => describePart({ ...check, check: true })),
    ...disturbances.map(describeDisturbance),
    ...sequels.flatMap(({ command, flags, disturbances, ...timing }, j) => [
      `${command}-${i + 1}.${j + 1} ${fields({ ...flags, ...timing })}`,
      ...disturbances.map(describeDisturbance),
    ]),
  ]);
  const setting = [...moreNodes.map((name) => `node ${name}`), ...neighbours.map((name) => `neighbour ${name}`)];
  const helm = helmRevisions.flatMap((parts, i) => [`helm-${i + 1}`, ...parts.map(describePart)]);
  return [...setting, ...helm, ...lines].map((line) => line.trimEnd()).join('\n');
}

/** What the commands said, beside what really happened. */
export function describeTimeline(history: History, until = Infinity): string {
  const { runs, records, helmRecords, actions, canary } = history;
  const [changes, containers] = ['changes', 'containers'].map((it) => [...history[it], ...canary[it]]);
  const isTold = ({ actor, object }) =>
    object.kind !== 'Lease' && (!actor.startsWith('controller:') || /autoscaler|ttl|node-lifecycle/.test(actor));
  const entries = [
    ...actions.map(({ at, what, object }) => [at, 'person', `${what} ${keyOf(object)}`]),
    ...[...changes.filter(isTold), ...helmRecords].map(({ at, actor, type, object }) => [
      at,
      actor,
      `* ${type} ${keyOf(object)}`,
    ]),
    ...records.map((change) => [change.at, change.actor, describeRecord(change)]),
    ...containers.flatMap(({ pod, name, startedAt, stoppedAt, exitCode }) => [
      [startedAt, pod.spec.nodeName, `started ${pod.metadata.name}/${name}`],
      [stoppedAt, pod.spec.nodeName, `stopped ${pod.metadata.name}/${name} with ${exitCode}`],
    ]),
    ...runs.flatMap(({ name, events, faults, recordFaults, signal }) => [
      ...[...faults, ...recordFaults].map(({ at, what, call }) => [
        at,
        name,
        `! ${what} ${call ? `${call.verb} ${call.kind ?? ''}` : ''}`,
      ]),
      ...(signal ? [[signal.at, name, `! ${signal.what}`]] : []),
      ...events.map((event) => [event.at, name, describeEvent(event)]),
    ]),
  ];
  return entries
    .filter(([at, , text]) => text && at <= until && Number.isFinite(at))
    .sort(([a], [b]) => a - b)
    .map(([at, who, text]) => `${(at / 1000).toFixed(2).padStart(8)}s  ${who.padEnd(10)} ${text}`.trimEnd())
    .join('\n');
}

function describeRecord({ type, key, object }): string {
  const releases = headersIn(object).map(({ revision, status }) => `${revision} ${status}`);
  return `* ${type} ${key} ${releases.join(', ')}`;
}

function describeEvent(event): string | undefined {
  const { type, resource, action, verdict, level, reason, message } = event;
  if (type === 'start') return 'starts';
  if (type === 'phase') return event.state === 'started' && event.phase !== 'validate' ? `[${event.phase}]` : undefined;
  if (type === 'canary') return `step ${event.step} ${event.state}`;
  if (type === 'result') return [`ends: ${event.status}`, ...event.errors.map(({ message }) => message)].join('. ');
  if (type === 'plan' || type === 'log' || level === 'debug' || event.state === 'waiting') return undefined;
  const subject = resource && `${resource.kind}/${resource.name}`;
  return [subject, action ?? verdict ?? level ?? event.state, reason, message].filter(Boolean).join(': ');
}
