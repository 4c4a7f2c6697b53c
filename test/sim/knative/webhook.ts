// What Knative Serving's webhook does to a Service. The simulator and the real cluster's stand-in both use it.
import { equal } from '../cluster/values.js';

const HANDLERS = ['exec', 'grpc', 'httpGet', 'tcpSocket'];

/** The Service with its defaults, or why it is refused. `old` is the stored one, in an update. */
export function admit(given, old) {
  const service = structuredClone(given);
  const { template } = service.spec;
  const name = template.metadata?.name;
  const keepsName = Boolean(name) && name === old?.spec.template.metadata?.name;
  if (!keepsName) defaultRevision(template.spec);
  service.spec.traffic ??= [{ percent: 100 }];
  for (const target of service.spec.traffic) target.latestRevision ??= !target.revisionName;

  const [refusal] = [
    ...(keepsName && !equal(template, old.spec.template)
      ? ['Saw the following changes without a name change (-old +new): spec.template.metadata.name']
      : []),
    ...revisionErrors(template.spec),
  ];
  return refusal ? { refusal: `validation failed: ${refusal}` } : { service };
}

const serves = (container, { containers }) => containers.length === 1 || container.ports?.length > 0;

function defaultRevision(spec) {
  spec.containerConcurrency ??= 0;
  spec.timeoutSeconds ||= 300;
  spec.enableServiceLinks ??= false;
  for (const container of spec.containers) {
    container.name ||= freeName(spec.containers);
    container.resources ??= {};
    if (serves(container, spec)) container.readinessProbe = defaultedProbe(container.readinessProbe ?? {});
    for (const mount of container.volumeMounts ?? []) {
      const volume = spec.volumes?.find(({ name }) => name === mount.name);
      if (!volume?.emptyDir && !volume?.persistentVolumeClaim) mount.readOnly = true;
    }
  }
}

function freeName(containers) {
  if (containers.length === 1) return 'user-container';
  const names = containers.map((_, i) => `user-container-${i}`);
  return names.find((name) => !containers.some((container) => container.name === name));
}

function defaultedProbe(probe) {
  const handler = HANDLERS.find((key) => probe[key]) ?? 'tcpSocket';
  return {
    successThreshold: 1,
    ...(probe.periodSeconds && { failureThreshold: 3, timeoutSeconds: 1 }),
    ...probe,
    ...(handler !== 'exec' && { [handler]: { port: 0, ...probe[handler] } }),
  };
}

function* revisionErrors(spec) {
  const { containers, volumes = [] } = spec;
  if (containers.filter((container) => serves(container, spec)).length !== 1)
    yield 'exactly one container must have a port: spec.template.spec.containers[*].ports';
  for (const [i, container] of containers.entries()) {
    const path = `spec.template.spec.containers[${i}]`;
    const { readinessProbe: readiness = {}, livenessProbe: liveness = {}, volumeMounts = [] } = container;
    if (containers.findIndex(({ name }) => name === container.name) !== i) yield `duplicate container name: ${path}`;
    for (const probe of [readiness, liveness])
      if (HANDLERS.filter((key) => probe[key]).length > 1)
        yield `expected exactly one, got both: ${path} probe handlers`;
    for (const field of ['failureThreshold', 'timeoutSeconds'])
      if (readiness[field] && !readiness.periodSeconds)
        yield `${field} is disallowed when periodSeconds is zero: ${path}`;
    if (!serves(container, spec) && readiness.tcpSocket?.port === 0) yield `a sidecar's probe needs a port: ${path}`;
    for (const { name } of volumeMounts)
      if (!volumes.some((volume) => volume.name === name)) yield `volumeMount has no matching volume: ${path}`;
  }
  for (const { name } of volumes) {
    if (!containers.some(({ volumeMounts }) => volumeMounts?.some((mount) => mount.name === name)))
      yield `volume with name "${name}" not mounted: spec.template.spec.volumes`;
  }
}
