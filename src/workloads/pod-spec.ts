import { dig, digObjects, digString, isJsonObject, type JsonObject } from '../model/json.js';
import { describeRef, type KubeObject, type ObjectRef } from '../model/object.js';

const POD_SPEC_PATHS = [
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
  ['spec', 'jobTargetRef', 'template', 'spec'],
  ['template', 'spec'],
  ['spec'],
];

/** The pod spec of a Pod, a workload, a CronJob, a PodTemplate, or a custom resource shaped like one of them. */
export function podSpecOf(object: KubeObject): JsonObject | undefined {
  return POD_SPEC_PATHS.map((path) => dig(object, ...path))
    .filter(isJsonObject)
    .find((spec) => Array.isArray(spec.containers));
}

export function containersOf(spec: JsonObject | undefined): JsonObject[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((field) => digObjects(spec, field));
}

export interface PodDependency {
  kind: 'ConfigMap' | 'Secret' | 'PersistentVolumeClaim' | 'ServiceAccount';
  name: string;
}

/** The objects of its namespace that a pod with this spec needs in order to start. */
export function dependenciesOf(spec: JsonObject | undefined): PodDependency[] {
  return mentionsIn(spec).map(({ kind, name }) => ({ kind, name }));
}

/** The same, for the pods of an object. */
export function dependencyRefsOf(object: KubeObject): ObjectRef[] {
  const { namespace = '' } = object.metadata;
  return dependenciesOf(podSpecOf(object)).map((used) => ({ ...used, group: '', namespace }));
}

/** The object, with its pods using other names for these dependencies, which are keyed by `Kind/name`. */
export function withDependencyNames(object: KubeObject, names: Record<string, string> | undefined): KubeObject {
  if (!names) return object;
  const renamed = structuredClone(object);
  for (const { holder, field, ...dependency } of mentionsIn(podSpecOf(renamed)))
    holder[field] = names[describeRef(dependency)] ?? dependency.name;
  return renamed;
}

function mentionsIn(spec: JsonObject | undefined) {
  const found: (PodDependency & { holder: JsonObject; field: string })[] = [];
  const add = (kind: PodDependency['kind'], from: JsonObject | undefined, ...path: string[]) => {
    const [holder, field = '', name] = [dig(from, ...path.slice(0, -1)), path.at(-1), digString(from, ...path)];
    if (name && isJsonObject(holder)) found.push({ kind, name, holder, field });
  };

  add('ServiceAccount', spec, 'serviceAccountName');
  add('ServiceAccount', spec, 'serviceAccount');
  for (const secret of digObjects(spec, 'imagePullSecrets')) add('Secret', secret, 'name');
  for (const container of containersOf(spec)) {
    for (const variable of digObjects(container, 'env')) {
      add('ConfigMap', variable, 'valueFrom', 'configMapKeyRef', 'name');
      add('Secret', variable, 'valueFrom', 'secretKeyRef', 'name');
    }
    for (const source of digObjects(container, 'envFrom')) {
      add('ConfigMap', source, 'configMapRef', 'name');
      add('Secret', source, 'secretRef', 'name');
    }
  }
  for (const volume of digObjects(spec, 'volumes')) {
    add('ConfigMap', volume, 'configMap', 'name');
    add('PersistentVolumeClaim', volume, 'persistentVolumeClaim', 'claimName');
    for (const source of digObjects(volume, 'projected', 'sources')) {
      add('ConfigMap', source, 'configMap', 'name');
      add('Secret', source, 'secret', 'name');
    }
    // Secret volumes, and the credentials of csi, cephfs, azureFile and similar volumes.
    for (const source of Object.values(volume).filter(isJsonObject)) {
      add('Secret', source, 'secretName');
      add('Secret', source, 'secretRef', 'name');
      add('Secret', source, 'nodePublishSecretRef', 'name');
    }
  }
  return found;
}
