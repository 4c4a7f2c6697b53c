import { dig, digObjects, isJsonObject } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { builtInSchema } from './client-side.js';
import { declaredObject, replicasToKeep, toStoredForm, withReplicas } from './declared.js';
import { sameFieldIn } from './differences.js';
import { lastAppliedOrStub, readLastApplied } from './last-applied.js';
import { placeholdersIn } from './placeholders.js';
import { withoutNulls, withValue } from './values.js';

const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((name) => [name, `batch.kubernetes.io/${name}`]);
const BINDING = ['bind-completed', 'bound-by-controller'].map((name) => `pv.kubernetes.io/${name}`);

/** Fields that the cluster assigns. A replace that omits them is rejected, or loses state. */
const ASSIGNED: Record<string, string[][]> = {
  Service: [
    ['spec', 'clusterIP'],
    ['spec', 'clusterIPs'],
  ],
  PersistentVolumeClaim: [
    ['spec', 'volumeName'],
    ['spec', 'storageClassName'],
    ...BINDING.map((name) => ['metadata', 'annotations', name]),
  ],
  PersistentVolume: [['spec', 'claimRef']],
  'Deployment.apps': [['metadata', 'annotations', 'deployment.kubernetes.io/revision']],
  'Job.batch': [['spec', 'selector'], ...JOB_LABELS.map((name) => ['spec', 'template', 'metadata', 'labels', name])],
};

/** The body of a create request, including last-applied. */
export function creationBody(write: Write): KubeObject {
  const declared = withReplicas(declaredObject(write, lastAppliedOrStub(write.object)), write.replicasAfterRemoval);
  // Null can be a meaningful value in a custom resource, so only client-side apply drops it.
  const keepsNulls = isCustomGroup(write.type.group) && write.method !== 'client-side';
  return keepsNulls ? { ...declared, metadata: withoutNulls(declared.metadata) } : withoutNulls(declared);
}

/** The body of a replace (PUT) request. */
export function replacementBody(write: Write, live: KubeObject): KubeObject {
  let body = withReplicas(withFilledIn(creationBody(write), write, live), replicasToKeep(write, live));
  const assigned = dig(body, 'spec', 'type') === 'ExternalName' ? [] : (ASSIGNED[groupKind(write.type)] ?? []);
  for (const path of assigned) {
    const value = dig(live, ...path);
    if (value !== undefined && dig(body, ...path) === undefined) body = withValue(body, path, value);
  }

  // Keep the finalizers that controllers added, or their cleanup would never run.
  const lastApplied = dig(readLastApplied(live), 'metadata', 'finalizers');
  const own = [...(Array.isArray(lastApplied) ? lastApplied : []), ...(body.metadata.finalizers ?? [])];
  const foreign = live.metadata.finalizers?.filter((name) => !own.includes(name)) ?? [];
  const finalizers = foreign.length > 0 ? [...(body.metadata.finalizers ?? []), ...foreign] : body.metadata.finalizers;
  return { ...body, metadata: { ...body.metadata, finalizers, resourceVersion: live.metadata.resourceVersion } };
}

/** Gives each placeholder its live value, unless that is what the previous manifest declared. */
function withFilledIn(body: KubeObject, write: Write, live: KubeObject): KubeObject {
  const previous = toStoredForm(readLastApplied(live) ?? {}, write);
  return placeholdersIn(write.object, write.type).reduce((filled, path) => {
    const [declared, value] = [previous, live].map((it) => sameFieldIn(it, body, path, builtInSchema(write.type)));
    return value === undefined || declared !== undefined ? filled : withValue(filled, path, value);
  }, body);
}

/** Removes the cluster IP and node ports that the live Service holds, which a dry-run create would report as taken. */
export function withoutAllocatedAddresses(body: KubeObject, live: KubeObject): KubeObject {
  if (groupKind(body) !== 'Service' || !isJsonObject(body.spec)) return body;
  const nodePorts = digObjects(live, 'spec', 'ports').map((port) => port.nodePort);
  const held = new Set([dig(live, 'spec', 'clusterIP'), dig(live, 'spec', 'healthCheckNodePort'), ...nodePorts]);
  held.delete('None');
  held.delete(undefined);
  const spec = { ...body.spec };
  if (held.has(spec.clusterIP)) spec.clusterIP = spec.clusterIPs = undefined;
  if (held.has(spec.healthCheckNodePort)) spec.healthCheckNodePort = undefined;
  if (Array.isArray(spec.ports)) {
    spec.ports = spec.ports.map((port) =>
      isJsonObject(port) && held.has(port.nodePort) ? { ...port, nodePort: undefined } : port,
    );
  }
  return { ...body, spec };
}
