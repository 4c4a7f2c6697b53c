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

export function serviceAccount(name, rest = {}) {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name }, ...rest };
}

/** A token for the ServiceAccount, which the control plane deletes if there is no such account. */
export function tokenFor(account) {
  const metadata = { name: `${account}-token`, annotations: { 'kubernetes.io/service-account.name': account } };
  return { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/service-account-token', metadata };
}

/** It grants the Role of its name to the ServiceAccount. */
export function roleBinding(name, account = name) {
  const apiGroup = 'rbac.authorization.k8s.io';
  return {
    apiVersion: `${apiGroup}/v1`,
    kind: 'RoleBinding',
    metadata: { name },
    roleRef: { apiGroup, kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name: account }],
  };
}

/** It sends everything to the Service of its name. */
export function ingress(name, spec = {}) {
  const defaultBackend = { service: { name, port: { number: 80 } } };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name }, spec: { defaultBackend, ...spec } };
}

/** It sends writes of `resources` in one namespace to a Service there. `webhook` is spread over its only webhook. */
export function webhookConfiguration(
  name,
  { namespace, service, resources, group = '', kind = 'Validating', caBundle, webhook },
) {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${kind}WebhookConfiguration`,
    metadata: { name },
    webhooks: [
      {
        name: 'check.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        clientConfig: { service: { namespace, name: service }, ...(caBundle && { caBundle }) },
        rules: [{ apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources }],
        ...webhook,
      },
    ],
  };
}

/** The object, depending on others that are in `namespace` unless their kind is cluster-scoped. */
export function dependingOn(object, others, namespace = 'shop') {
  const entries = others.map(({ apiVersion, kind, metadata }) => {
    const place = /Configuration$|Definition$|^Namespace$/.test(kind) ? [] : ['namespaces', namespace];
    return [apiVersion.split('/').at(-2) ?? '', ...place, kind, metadata.name].join('/');
  });
  const annotations = { ...object.metadata.annotations, 'config.kubernetes.io/depends-on': entries.join(', ') };
  return { ...object, metadata: { ...object.metadata, annotations } };
}
