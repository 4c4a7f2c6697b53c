// Pairs of manifests that choose different members of a one-of. Merged, each pair is refused by the server.
import { crd, deployment, IMAGE, service } from '../support/objects.js';

const pod =
  (spec, container = {}) =>
  (name) =>
    deployment(name, { containers: { name: 'web', image: IMAGE, ...container }, pod: spec, spec: { replicas: 0 } });
const main = (container) => pod({ volumes: [{ name: 'data', emptyDir: {} }] }, container);
const variable = (source) => main({ env: [{ name: 'NAME', ...source }] });
const mount = (path) => main({ volumeMounts: [{ name: 'data', mountPath: '/data', ...path }] });
const volume = (source) => pod({ volumes: [{ name: 'data', ...source }] });
const seccomp = (seccompProfile) => pod({ securityContext: { seccompProfile } });
const workload = (kind, spec) => (name) => ({ ...deployment(name, { spec: { replicas: 0, ...spec } }), kind });
const object = (apiVersion, kind, rest) => (name) => ({ apiVersion, kind, metadata: { name }, ...rest });
const budget = (spec) => object('policy/v1', 'PodDisruptionBudget', { spec });
const ingress = (defaultBackend) => object('networking.k8s.io/v1', 'Ingress', { spec: { defaultBackend } });
const ingressClass = (scope) =>
  object('networking.k8s.io/v1', 'IngressClass', {
    spec: { controller: 'example.com/none', parameters: { kind: 'Settings', name: 'a', ...scope } },
  });
const binding = (params) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', {
    spec: {
      policyName: 'none',
      validationActions: ['Warn'],
      paramRef: { parameterNotFoundAction: 'Allow', ...params },
    },
  });
const priorityLevel = (limitResponse) =>
  object('flowcontrol.apiserver.k8s.io/v1', 'PriorityLevelConfiguration', {
    spec: { type: 'Limited', limited: { nominalConcurrencyShares: 0, limitResponse } },
  });
const converting = (conversion) => (name) => {
  const definition = crd(`${name}.example.com`, 'Widget');
  return { ...definition, spec: { ...definition.spec, conversion } };
};

/** It has no rules, so it is never called. */
export const webhook = (clientConfig) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', {
    webhooks: [{ name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig }],
  });

export const BACKEND = { service: { namespace: 'default', name: 'none' } };
const [HTTP, TCP, EXEC] = [{ httpGet: { port: 80 } }, { tcpSocket: { port: 80 } }, { exec: { command: ['true'] } }];
const OWN_NAME = { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };
const WEB = (port) => ({ service: { name: 'web', port } });
const ROLLING = { type: 'RollingUpdate', rollingUpdate: { partition: 1 } };

/** The live object, the manifest, and the field that has to go. */
export const ONE_OF_CASES = {
  'env-value': [variable({ value: 'hotfix' }), variable(OWN_NAME), 'value'],
  'env-from': [variable(OWN_NAME), variable({ value: 'plain' }), 'valueFrom'],
  'env-source': [variable(OWN_NAME), variable({ valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }), 'fieldRef'],
  readiness: [main({ readinessProbe: HTTP }), main({ readinessProbe: TCP }), 'httpGet'],
  liveness: [main({ livenessProbe: EXEC }), main({ livenessProbe: { grpc: { port: 80 } } }), 'exec'],
  'pre-stop': [main({ lifecycle: { preStop: EXEC } }), main({ lifecycle: { preStop: HTTP } }), 'exec'],
  volume: [volume({ emptyDir: {} }), volume({ configMap: { name: 'c' } }), 'emptyDir'],
  mount: [mount({ subPath: 'a' }), mount({ subPathExpr: '$(A)' }), 'subPath'],
  seccomp: [
    seccomp({ type: 'Localhost', localhostProfile: 'p' }),
    seccomp({ type: 'RuntimeDefault' }),
    'localhostProfile',
  ],
  recreate: [workload('Deployment', {}), workload('Deployment', { strategy: { type: 'Recreate' } }), 'rollingUpdate'],
  'on-delete': [
    workload('StatefulSet', { serviceName: 's', updateStrategy: ROLLING }),
    workload('StatefulSet', { serviceName: 's', updateStrategy: { type: 'OnDelete' } }),
    'rollingUpdate',
  ],
  partition: [
    workload('StatefulSet', { serviceName: 's', updateStrategy: { type: 'OnDelete' } }),
    workload('StatefulSet', { serviceName: 's', updateStrategy: { rollingUpdate: { partition: 1 } } }),
    'OnDelete',
  ],
  budget: [budget({ minAvailable: 1 }), budget({ maxUnavailable: 0 }), 'minAvailable'],
  backend: [ingress(WEB({ number: 80 })), ingress({ resource: { kind: 'Bucket', name: 'b' } }), 'service'],
  'backend-port': [ingress(WEB({ number: 80 })), ingress(WEB({ name: 'http' })), 'number'],
  'source-ranges': [
    (name) => service(name, { type: 'LoadBalancer', loadBalancerSourceRanges: ['10.0.0.0/8'] }),
    (name) => service(name, { type: 'ClusterIP' }),
    'loadBalancerSourceRanges',
  ],
  webhook: [webhook(BACKEND), webhook({ url: 'https://none.invalid' }), 'service'],
  parameters: [ingressClass({ scope: 'Namespace', namespace: 'a' }), ingressClass({ scope: 'Cluster' }), 'namespace'],
  'param-ref': [binding({ selector: {} }), binding({ name: 'a' }), 'selector'],
  queuing: [priorityLevel({ type: 'Queue', queuing: { queues: 8 } }), priorityLevel({ type: 'Reject' }), 'queuing'],
  conversion: [
    converting({ strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: BACKEND } }),
    converting({ strategy: 'None' }),
    'webhook',
  ],
};
