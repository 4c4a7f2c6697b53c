// What a merge keeps because nobody declared it, although it was valid only beside something that has now changed.
import { digObjects, type JsonObject, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { servingContainer } from '../../workloads/knative.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import { without, withValue } from './values.js';

const DEFAULT_PROBE = { successThreshold: 1, tcpSocket: { port: 0 } };

export function withoutLeftovers(merged: KubeObject, declared: KubeObject): KubeObject {
  const spec = podSpecOf(merged);
  if (!spec) return merged;
  return withValue(merged, ['spec', 'template', 'spec'], withoutStrayProbes(withoutUnusedVolumes(spec, declared)));
}

/** Knative refuses a volume that nothing mounts, as is left when a declared mount takes the path of someone else's. */
function withoutUnusedVolumes(spec: JsonObject, declared: KubeObject): JsonObject {
  const mounts = containersOf(spec).flatMap((container) => digObjects(container, 'volumeMounts'));
  const needed = new Set([...mounts, ...digObjects(podSpecOf(declared), 'volumes')].map(({ name }) => name));
  const volumes = digObjects(spec, 'volumes');
  const kept = volumes.filter(({ name }) => needed.has(name));
  return kept.length === volumes.length ? spec : { ...spec, volumes: kept };
}

/** Knative's default probe is of the serving port, so it must not stay in a container that has lost the port. */
function withoutStrayProbes(spec: JsonObject): JsonObject {
  const containers = digObjects(spec, 'containers');
  const isStray = (container: JsonObject) =>
    container !== servingContainer(containers) && jsonEqual(container.readinessProbe, DEFAULT_PROBE);
  return { ...spec, containers: containers.map((it) => (isStray(it) ? without(it, 'readinessProbe') : it)) };
}
