// What decoding does to an object: it fills in defaults, and drops nulls and empty collections.
import { isEmpty, isMap, withSpec } from '../values.js';
import { isCustom } from './kinds.js';

const OMITTED_IF_EMPTY = new Set(['labels', 'annotations', 'data', 'stringData', 'nodeSelector']);
const OMITTED_IF_FALSE = new Set(['paused']);

/** Returns the value itself if there is nothing to drop, so that it stays shared. */
function tidy(value) {
  if (typeof value !== 'object' || value === null) return value;
  let result = value;
  for (const key in value) {
    if (key === 'managedFields' || key === 'status') continue;
    let child = tidy(value[key]) ?? undefined;
    if (Array.isArray(child) ? child.length === 0 : isMap(child) && OMITTED_IF_EMPTY.has(key) && isBlank(child)) {
      child = undefined;
    } else if (child === false && OMITTED_IF_FALSE.has(key)) child = undefined;
    if (child === value[key]) continue;
    if (result === value) result = Array.isArray(value) ? [...value] : { ...value };
    result[key] = child;
  }
  return result;
}

const isBlank = (map) => isEmpty(map) || Object.values(map).every((value) => value === undefined);

/** Returns the map itself if it lacks none of the defaults. */
function fill(map, defaults) {
  let result = map ?? {};
  for (const key in defaults) {
    if (result[key] !== undefined) continue;
    if (result === map) result = { ...map };
    result[key] = defaults[key];
  }
  return result;
}

const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };

function container(spec) {
  return {
    ...fill(spec, {
      imagePullPolicy: /:(?!latest$)[^/]+$/.test(spec.image) ? 'IfNotPresent' : 'Always',
      resources: {},
      terminationMessagePath: '/dev/termination-log',
      terminationMessagePolicy: 'File',
    }),
    ports: spec.ports?.map((port) => fill(port, { protocol: 'TCP' })),
    readinessProbe: spec.readinessProbe && fill(spec.readinessProbe, PROBE),
  };
}

const POD = {
  restartPolicy: 'Always',
  terminationGracePeriodSeconds: 30,
  dnsPolicy: 'ClusterFirst',
  schedulerName: 'default-scheduler',
  securityContext: {},
};

function podSpec(spec = {}) {
  const [containers, initContainers] = [spec.containers?.map(container), spec.initContainers?.map(container)];
  return { ...fill(spec, POD), containers, initContainers };
}

const template = ({ metadata = {}, spec } = {}) => ({ metadata, spec: podSpec(spec) });

function workload(object, defaults) {
  return { ...object, spec: { ...fill(object.spec, defaults), template: template(object.spec?.template) } };
}

function strategy(given) {
  if (given?.type === 'Recreate') return given;
  return {
    type: 'RollingUpdate',
    rollingUpdate: fill(given?.rollingUpdate, { maxSurge: '25%', maxUnavailable: '25%' }),
  };
}

const DEFAULTS = {
  Secret({ stringData, ...secret }) {
    const encoded = Object.entries(stringData ?? {})
      .filter(([, text]) => text !== undefined)
      .map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
    const data = stringData ? { ...secret.data, ...Object.fromEntries(encoded) } : secret.data;
    return { ...secret, data, type: secret.type ?? 'Opaque' };
  },
  Service: (service) => ({
    ...service,
    spec: {
      ...fill(service.spec, { type: 'ClusterIP', sessionAffinity: 'None', internalTrafficPolicy: 'Cluster' }),
      ports: service.spec?.ports?.map((port) => fill(port, { protocol: 'TCP', targetPort: port.port })),
    },
  }),
  PersistentVolumeClaim: (claim) => ({ ...claim, spec: fill(claim.spec, { volumeMode: 'Filesystem' }) }),
  Pod: (pod) => ({ ...pod, spec: podSpec(pod.spec) }),
  PodTemplate: (object) => ({ ...object, template: template(object.template) }),
  Deployment(deployment) {
    const filled = workload(deployment, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
    return withSpec(filled, { strategy: strategy(filled.spec.strategy) });
  },
  ReplicaSet: (replicaSet) => workload(replicaSet, { replicas: 1 }),
  StatefulSet: (statefulSet) => workload(statefulSet, { replicas: 1, updateStrategy: { type: 'RollingUpdate' } }),
  DaemonSet: (daemonSet) => workload(daemonSet, { updateStrategy: { type: 'RollingUpdate' } }),
  Job: (job) =>
    workload(job, {
      ...(job.spec?.parallelism === undefined && { completions: 1 }),
      parallelism: 1,
      backoffLimit: 6,
      completionMode: 'NonIndexed',
      suspend: false,
      podReplacementPolicy: 'TerminatingOrFailed',
    }),
  CronJob: (cronJob) => ({ ...cronJob, spec: fill(cronJob.spec, { concurrencyPolicy: 'Allow', suspend: false }) }),
  HorizontalPodAutoscaler: (autoscaler) => ({ ...autoscaler, spec: fill(autoscaler.spec, { minReplicas: 1 }) }),
};

export function withDefaults(object) {
  if (isCustom(object.kind)) return { ...object, metadata: tidy(object.metadata) };
  const tidied = tidy(object);
  return DEFAULTS[object.kind]?.(tidied) ?? tidied;
}
