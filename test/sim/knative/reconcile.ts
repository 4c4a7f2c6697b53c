// What Knative Serving's controllers do for a Service, as one pure step. A Revision is only its Deployment here.
import { conditionOf } from '../cluster/controllers/controller.js';
import { equal } from '../cluster/values.js';

const REVISION = 'serving.knative.dev/revision';
const TEMPLATE = 'stand-in/template';
const [TRUE, UNKNOWN] = [{ status: 'True' }, { status: 'Unknown' }];

/**
 * Takes the Service's Deployments and pods, and the container to add as queue-proxy. Gives the next `status`, and
 * maybe a Deployment to `create` or one to `scaleToZero`.
 */
export function reconcile(service, deployments, pods, proxy) {
  const { metadata, spec, status = {} } = service;
  const current = deployments.find(
    (it) => revisionOf(it) === status.latestCreatedRevisionName && equal(templateOf(it), spec.template),
  );
  if (!current) {
    // The Service is observed before its Configuration is, and until then names the previous Revision.
    if (status.observedGeneration !== metadata.generation)
      return { status: statusOf(service, deployments, { ...UNKNOWN, reason: 'OutOfDate' }) };
    const name = spec.template.metadata?.name ?? `${metadata.name}-${`${deployments.length + 1}`.padStart(5, '0')}`;
    const existing = deployments.find((it) => revisionOf(it) === name);
    if (existing && !equal(templateOf(existing), spec.template)) {
      const message = `Revision creation failed with message: revisions.serving.knative.dev "${name}" already exists.`;
      return { status: statusOf(service, deployments, { status: 'False', reason: 'RevisionFailed', message }) };
    }
    return {
      create: existing ? undefined : deploymentFor(service, name, proxy),
      status: statusOf(service, deployments, UNKNOWN, { latestCreatedRevisionName: name }),
    };
  }

  const name = revisionOf(current);
  const { replicas } = current.spec;
  if (status.latestReadyRevisionName === name || (replicas > 0 && current.status?.availableReplicas >= replicas))
    return { status: statusOf(service, deployments, TRUE, { latestReadyRevisionName: name }) };
  const isOverdue = replicas > 0 && conditionOf(current.status, 'Progressing')?.status === 'False';
  const cause = isOverdue ? 'Initial scale was never achieved' : obstacleTo(current, pods);
  const message = `Revision "${name}" failed with message: ${cause}.`;
  // False stays until the Revision is ready, also after its cause has gone.
  const earlier = conditionOf(status, 'ConfigurationsReady');
  const configuration = cause ? { status: 'False', reason: 'RevisionFailed', message } : earlier;
  return { scaleToZero: isOverdue ? current : undefined, status: statusOf(service, deployments, configuration) };
}

const revisionOf = ({ metadata }) => metadata.labels?.[REVISION];
const templateOf = ({ metadata }) => JSON.parse(metadata.annotations[TEMPLATE]);

/** A crash or a failed pull is none: it leaves the Revision Unknown. */
function obstacleTo(deployment, pods) {
  const own = pods.filter((pod) => revisionOf(pod) === revisionOf(deployment));
  const refusal = own.map((pod) => conditionOf(pod.status, 'PodScheduled')).find((it) => it?.status === 'False');
  return (refusal ?? conditionOf(deployment.status, 'ReplicaFailure'))?.message;
}

function statusOf({ metadata, spec, status: before }, deployments, configuration, names = {}) {
  const status = { ...before, ...names, observedGeneration: metadata.generation };
  const host = `${metadata.name}.${metadata.namespace}.example.com`;
  const traffic = spec.traffic.map((target) => ({
    ...target,
    revisionName: target.revisionName ?? status.latestReadyRevisionName,
    ...(target.tag && { url: `http://${target.tag}-${host}` }),
  }));
  const route = routeCondition(metadata.name, traffic, deployments, configuration);
  const parts = [route, configuration];
  const ready = parts.find((it) => it.status === 'False') ?? parts.find((it) => it.status === 'Unknown') ?? TRUE;
  const conditions = Object.entries({ ConfigurationsReady: configuration, Ready: ready, RoutesReady: route }).map(
    ([type, condition]) => ({ ...condition, type }),
  );
  return { ...status, conditions, url: `http://${host}`, ...(route === TRUE && { traffic }) };
}

function routeCondition(name, traffic, deployments, configuration) {
  const missing = traffic.find(({ revisionName }) => !deployments.some((it) => revisionOf(it) === revisionName));
  if (!missing) return TRUE;
  const because = (status, message) => ({ status, reason: 'RevisionMissing', message });
  if (missing.revisionName)
    return because('False', `Revision "${missing.revisionName}" referenced in traffic not found.`);
  return configuration.status === 'False'
    ? because('False', `Configuration "${name}" does not have any ready Revision.`)
    : because('Unknown', `Configuration "${name}" is waiting for a Revision to become ready.`);
}

function deploymentFor({ apiVersion, kind, metadata: { name, namespace, uid }, spec: { template } }, revision, proxy) {
  const { containerConcurrency: _, timeoutSeconds: __, containers, ...podSpec } = template.spec;
  const { annotations = {} } = template.metadata ?? {};
  const labels = { ...template.metadata?.labels, [REVISION]: revision, 'serving.knative.dev/serviceUID': uid };
  // The proxy takes over the probe of the serving container.
  const serving = containers.find(({ ports }) => ports) ?? containers[0];
  const served = { ...serving, readinessProbe: undefined, ports: [{ name: 'user-port', containerPort: 8080 }] };
  const all = [...containers.map((it) => (it === serving ? served : it)), { ...proxy, name: 'queue-proxy' }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: {
      name: `${revision}-deployment`,
      namespace,
      labels,
      annotations: { [TEMPLATE]: JSON.stringify(template) },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
    spec: {
      replicas: Number(annotations['autoscaling.knative.dev/min-scale']) || 1,
      progressDeadlineSeconds: Number.parseInt(annotations['serving.knative.dev/progress-deadline'] ?? '600s', 10),
      selector: { matchLabels: { [REVISION]: revision } },
      template: { metadata: { labels }, spec: { ...podSpec, containers: all, terminationGracePeriodSeconds: 1 } },
    },
  };
}
