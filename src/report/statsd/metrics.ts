// krane's metrics, in the DogStatsD format.
import type { Phase, ResourceResult, ResultEvent, StartEvent } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import { oneLine } from '../plain-text.js';
import { isPreview } from '../preview.js';
import type { Span, Timeline } from './timeline.js';

type Tags = [name: string, value: string | number][];

const STEPS: [name: string, phases: Phase[], tags?: Tags][] = [
  ['validate_resources', ['validate']],
  ['priority_resources', ['predeploy']],
  ['apply_all', ['apply'], [['dry_run', 'false']]],
  ['normal_resources', ['create-replace', 'apply', 'rollout', 'postdeploy', 'prune']],
];

const DEPLOY_OUTCOMES = {
  success: { status: 'success', verb: 'succeeded' },
  timeout: { status: 'timeout', verb: 'timed out' },
  failure: { status: 'failed', verb: 'failed' },
  interrupted: { status: 'failed', verb: 'failed' },
};

const field = (text: string) => oneLine(text).replace(/[|,]/g, '');
const tagList = (tags: Tags) => `#${tags.map(([name, value]) => field(`${name}:${value}`)).join(',')}`;
const gauge = (name: string, value: number, tags: Tags) => `Krane.${name}.count:${value}|g|${tagList(tags)}`;
const timing = (name: string, ms: number, tags: Tags) =>
  `Krane.${name}.duration:${(ms / 1000).toFixed(1)}|d|${tagList(tags)}`;
const length = ({ from, to = Date.now() }: Span) => to - from;

function statusOf({ action, verdict }: ResourceResult): string {
  if (action === 'failed' || verdict === 'failed') return 'failure';
  if (verdict === 'timed-out') return 'timeout';
  return verdict ? 'success' : 'unknown';
}

function stepMetrics(timeline: Timeline, base: Tags): string[] {
  return STEPS.flatMap(([name, phases, tags = []]) => {
    const spans = phases.flatMap((phase) => timeline.phases.get(phase) ?? []);
    if (spans.length === 0) return [];
    const error: Tags = spans.every((span) => span.succeeded) ? [] : [['error', 'true']];
    const total = spans.reduce((sum, span) => sum + length(span), 0);
    return timing(name, total, [...base, ...tags, ...error]);
  });
}

function objectMetrics(result: ResultEvent, timeline: Timeline, base: Tags): string[] {
  if (!timeline.plan) return [];
  const set = result.resources.filter(({ phase }) => phase !== 'prune');
  const priority = set.filter(({ phase }) => phase === 'predeploy').map(({ kind }) => kind);
  const counts = [...new Set(priority)].map((kind) => priority.filter((other) => other === kind).length);
  return [
    gauge('discover_resources', set.length, base),
    ...counts.map((amount) => gauge('priority_resources', amount, base)),
    ...set.flatMap((resource) => {
      const span = timeline.objects.get(refKey(resource));
      if (!span) return [];
      return timing('resource', length(span), [...base, ['type', resource.kind], ['status', statusOf(resource)]]);
    }),
  ];
}

function deployMetrics(result: ResultEvent, timeline: Timeline, { namespace, context }: StartEvent): string[] {
  const labels = Object.entries(timeline.plan?.namespaceLabels ?? {});
  const base: Tags = namespace ? [['namespace', namespace], ['context', context], ...labels] : [['context', context]];
  const { status, verb } = DEPLOY_OUTCOMES[result.status];
  const tags: Tags = [...base, ['status', status]];
  const text = field(`Deployment ${namespace && `of ${namespace} `}${verb}`);
  const title = `Krane.${text}`;
  const alert = result.status === 'success' ? 'success' : 'error';
  return [
    ...stepMetrics(timeline, base),
    timing('all_resources', result.durationMs, tags),
    `_e{${Buffer.byteLength(title)},${Buffer.byteLength(text)}}:${title}|${text}|t:${alert}|${tagList(tags)}`,
    ...objectMetrics(result, timeline, base),
  ];
}

export function metricsOf(result: ResultEvent, timeline: Timeline): string[] {
  const { start } = timeline;
  if (!start || isPreview(start)) return [];
  if (['deploy', 'global-deploy', 'rollback'].includes(start.command)) return deployMetrics(result, timeline, start);
  if (start.command !== 'restart' && start.command !== 'run') return [];

  const tags: Tags = [
    ['namespace', start.namespace],
    ['context', start.context],
    ['status', result.status === 'interrupted' ? 'failure' : result.status],
  ];
  if (start.command === 'run') return [timing('task_runner', result.durationMs, tags)];
  for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet']) {
    tags.push([`${kind.toLowerCase()}s`, result.resources.filter((resource) => resource.kind === kind).length]);
  }
  return [timing('restart', result.durationMs, tags)];
}
