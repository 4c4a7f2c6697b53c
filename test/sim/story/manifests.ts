import { withMetadata } from '../cluster/values.js';
import { asHook } from '../helm.js';
import {
  autoscaler,
  claim,
  configMap,
  cronJob,
  daemonSet,
  deployment,
  migration,
  secret,
  service,
} from '../objects.js';
import { finalizerFor } from './finalizers.js';
import { readingOptions } from './reading.js';
import { isTaskPart, keyOfPart, type Part } from './story.js';

export const SET_LABELS = { set: 'shop' };
/** Begins every secret value, with a length that keeps its base64 the same whatever follows. */
export const SECRET_PREFIX = 'hunter2-pass';
export const FATAL = '-fatal';

const FLAWS = {
  crash: { runMs: 800, exitCode: 1 },
  'never-ready': { readyAfterMs: -1 },
  'no-such-command': { command: ['no-such-server --db=$(TOKEN)'] },
  'exit-1': { exitCode: 1 },
  'crash-loop': { exitCode: 1, runMs: 500, restartPolicy: 'OnFailure' },
};

export function manifestOf(part: Part, release: Part[]) {
  const { kind, name, version = 1, restarts, dependsOn, finalizerMs } = part;
  const value = `${part.value ?? version}${part.fatal ? FATAL : ''}`;
  const annotations = {
    ...(dependsOn && { 'config.kubernetes.io/depends-on': `apps/namespaces/shop/${dependsOn}` }),
    ...(part.keep && { 'davit/prune': 'false' }),
    ...(restarts !== undefined && { 'davit/restart-on-config-change': `${restarts}` }),
  };
  const common = { labels: SET_LABELS, annotations };
  const options = { ...common, ...podOptions(part, release) };
  if (part.hook) return asHook(task(part, { ...options, phase: null }), part.hook, part);
  if (isTaskPart(part)) return task(part, options);
  switch (kind) {
    case 'ConfigMap': {
      const object = configMap(name, { MODE: `mode-${value}`, [`ONLY_IN_${version}`]: 'yes' }, common);
      return finalizerMs ? withMetadata(object, { finalizers: [finalizerFor(finalizerMs)] }) : object;
    }
    case 'Secret':
      return secret(
        name,
        { PASSWORD: `${SECRET_PREFIX}-${value}`, ...(part.value && { SPARE: `${SECRET_PREFIX}-spare-${version}` }) },
        common,
      );
    case 'Deployment':
      return deployment(name, {
        ...options,
        ...lifeOptions(part),
        replicas: part.replicas ?? null,
        spec: specOf(part),
      });
    case 'DaemonSet':
      return daemonSet(name, { ...options, maxUnavailable: part.maxUnavailable, tolerant: part.tolerant });
    case 'CronJob':
      return cronJob(name, options);
    case 'Service':
      return service(name, common);
    case 'Widget':
      return { apiVersion: 'example.com/v1', kind, metadata: { name, ...common }, spec: {} };
    case 'PersistentVolumeClaim':
      return claim(name, common);
    default:
      return autoscaler(name, { ...common, maxReplicas: 3 });
  }
}

export function checkOf(part: Part, release: Part[]) {
  return task(part, { labels: SET_LABELS, ...podOptions(part, release), phase: 'canary' });
}

/** A Service or an autoscaler is left out without its Deployment, so that any subset of a release makes sense. */
export function coherent(parts: Part[]): Part[] {
  const hasTarget = ({ name }: Part) => parts.some((part) => keyOfPart(part) === `Deployment/${name}`);
  return parts.filter((part) => !['Service', 'HorizontalPodAutoscaler'].includes(part.kind) || hasTarget(part));
}

function podOptions(
  { kind, version = 1, flaw, uses = [], reads, probe, startMs, termMs, runMs }: Part,
  release: Part[],
) {
  // A CronJob starts no pod during a story, so it may go on naming what has left the set.
  const present = uses.filter((key) => kind === 'CronJob' || release.some((part) => keyOfPart(part) === key));
  const named = (kind) => present.filter((key) => key.startsWith(`${kind}/`)).map((key) => key.split('/')[1]);
  const { secrets = [], ...reading } = readingOptions(present, reads);
  return {
    image: `${flaw === 'missing-image' ? 'missing' : 'shop'}:${version}`,
    ...reading,
    secrets: [...secrets, 'vault'],
    claims: named('PersistentVolumeClaim'),
    log: ['connecting with $(PASSWORD) and $(TOKEN)'],
    readyAfterMs: startMs ?? (probe ? 1500 : undefined),
    termMs,
    ...(runMs && { runMs }),
    ...FLAWS[flaw],
  };
}

function lifeOptions({ flaw, crashAfterMs, unreadyAfterMs }: Part) {
  return { fatal: FATAL, unreadyAfterMs, ...(crashAfterMs && !flaw && { runMs: crashAfterMs, exitCode: 1 }) };
}

function specOf({ paused, deadlineSeconds }: Part) {
  return { ...(paused && { paused }), ...(deadlineSeconds && { progressDeadlineSeconds: deadlineSeconds }) };
}

function task(part: Part, options) {
  const { kind, name, flaw, postdeploy, onChange, sidecar, completions, enough, retries, exitsCleanly } = part;
  // A pod that its sidecar keeps alive never makes way for the next.
  const parallelism = sidecar ? completions : enough ? 2 : 1;
  const spec = {
    ...(completions && { completions, parallelism }),
    ...(enough && { completionMode: 'Indexed', successPolicy: { rules: [{ succeededCount: enough }] } }),
    ...(retries && { backoffLimit: retries }),
    ...(flaw === 'crash-loop' && { backoffLimit: 6 }),
  };
  return migration(name, {
    ...options,
    kind,
    onChange,
    sidecar,
    ...(postdeploy && { phase: 'postdeploy' }),
    ...(exitsCleanly && { termExitCode: 0 }),
    ...(kind === 'Job' && { spec }),
  });
}
