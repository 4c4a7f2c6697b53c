// Small manifests to build tests from. `metadata` and `spec` options are spread over the defaults.
export const IMAGE = 'busybox:1.36';
/** Its registry answers, and says that there is no such image. */
export const MISSING_IMAGE = 'registry.k8s.io/davit-missing:1';

export function configMap(name, data = { key: 'value' }, metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data };
}

export function secret(name, stringData, metadata = {}) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, ...metadata }, stringData };
}

export function container(name, script, rest = {}) {
  return { name, image: IMAGE, command: ['sh', '-c', script], ...rest };
}

/** A container that serves HTTP, with a readiness probe. */
export function server(rest = {}) {
  const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1 };
  return container('web', 'exec httpd -f -p 8080', { readinessProbe, ...rest });
}

export function podSpec(containers, rest = {}) {
  return { containers: [containers].flat(), terminationGracePeriodSeconds: 1, ...rest };
}

/** `release` is stamped on the pod template, so changing it rolls the pods. `pod` is spread over the pod's spec. */
export function deployment(name, { release = 1, containers = server(), pod = {}, metadata = {}, spec = {} } = {}) {
  const template = { metadata: { labels: { app: name, release: `${release}` } }, spec: podSpec(containers, pod) };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, ...metadata },
    spec: { replicas: 1, selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function service(name, spec = {}, metadata = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, ...metadata },
    spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }], ...spec },
  };
}

/** It scales the Deployment of its name. */
export function autoscaler(name, metadata = {}) {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, ...metadata },
    spec: { scaleTargetRef, maxReplicas: 5 },
  };
}

/** A Pod that runs a script once. A name that ends in a dash is a generateName. */
export function taskPod(name, script, { metadata = {}, pod = {} } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { [name.endsWith('-') ? 'generateName' : 'name']: name, ...metadata },
    spec: podSpec(container('main', script), { restartPolicy: 'Never', ...pod }),
  };
}

export function job(name, script, { metadata = {}, pod = {}, spec = {} } = {}) {
  const once = taskPod(name, script, { metadata, pod });
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: once.metadata,
    spec: { backoffLimit: 0, template: { spec: once.spec }, ...spec },
  };
}

/** A CRD that accepts any content. Give each test a group of its own. */
export function crd(group, kind, { scope = 'Namespaced', status = false, metadata = {} } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const version = { name: 'v1', served: true, storage: true, schema, ...(status && { subresources: { status: {} } }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, ...metadata },
    spec: { group, scope, names: { kind, plural }, versions: [version] },
  };
}

/** Metadata with these annotations, each under `davit/`. */
export function annotated(directives) {
  return {
    annotations: Object.fromEntries(Object.entries(directives).map(([name, value]) => [`davit/${name}`, `${value}`])),
  };
}

export function claim(name, metadata = {}) {
  const spec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'none',
    resources: { requests: { storage: '1Mi' } },
  };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, ...metadata }, spec };
}

export function role(name, metadata = {}) {
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
  return { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name, ...metadata }, rules };
}
