// How each file in fixtures/statuses/ comes about. scripts/capture-statuses.ts runs these.
import {
  container,
  crd,
  deployment,
  job,
  MISSING_IMAGE,
  podSpec,
  server,
  service,
  taskPod,
} from '../support/objects.js';

const has = (pattern) => (family) => pattern.test(JSON.stringify(family));
const available = (count) => (family) => {
  const { status, metadata } = family.object;
  const isCurrent = status.observedGeneration === metadata.generation && family.pods.length === count;
  return isCurrent && (status.availableReplicas ?? status.numberAvailable) === count;
};
const both = (a, b) => (family) => a(family) && b(family);
const crashed = ({ pods }) =>
  pods
    .flatMap(({ status }) => [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])])
    .some(({ restartCount, state }) => restartCount > 0 && !state.running);
const refused = has(/FailedCreate/);
const ended = has(/"phase":"(Succeeded|Failed)"/);
const running = has(/"running"/);

/** Applies each manifest in turn, and waits for the state that follows it. */
const steps =
  (...list) =>
  async ({ name, apply, reach }) => {
    let family;
    for (const [make, test = () => true] of list) family = await reach(await apply(make(name)), test);
    return family;
  };

const web =
  (options = {}) =>
  (name) =>
    deployment(name, options);
const workload =
  (kind) =>
  (options = {}) =>
  (name) => {
    const { metadata, spec } = deployment(name, options);
    return {
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { ...spec, ...(kind === 'DaemonSet' && { replicas: undefined }) },
    };
  };
const [statefulSet, daemonSet, replicaSet] = ['StatefulSet', 'DaemonSet', 'ReplicaSet'].map(workload);
const plain = (apiVersion, kind, rest) => (name) => ({ apiVersion, kind, metadata: { name }, ...rest });

const crashing = container('app', 'exit 3');
const sleeping = container('app', 'exec sleep 600');
const neverReady = server({ readinessProbe: { tcpSocket: { port: 1 }, periodSeconds: 1 } });
const missingImage = server({ image: MISSING_IMAGE });
const withSidecar = (code) => ({
  containers: [container('main', `exit ${code}`), container('proxy', 'exec sleep 600')],
});
const sidecarStays = both(running, has(/"terminated"/));

// The quota refuses only pods that request resources, so it leaves the other scenarios alone.
const quota = () => plain('v1', 'ResourceQuota', { spec: { hard: { pods: '0' }, scopes: ['NotBestEffort'] } })('none');
const withQuota = [quota, has(/"used"/)];
const costly = server({ resources: { requests: { cpu: '1m' } } });

const claim = (storageClassName) =>
  plain('v1', 'PersistentVolumeClaim', {
    spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
  });
const autoscaler = (apiVersion) => (name) =>
  plain(apiVersion, 'HorizontalPodAutoscaler', {
    spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
  })(name);
const onePerNode = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'deployment-half' } } },
      ],
    },
  },
};
const twoPods = (updateStrategy) => ({ replicas: 2, updateStrategy });
const [onDelete, partitioned] = [{ type: 'OnDelete' }, { rollingUpdate: { partition: 1 } }].map(twoPods);
const slowToStop = {
  containers: sleeping,
  pod: { terminationGracePeriodSeconds: 20 },
  spec: { strategy: { type: 'Recreate' } },
};

export const SCENARIOS = {
  'deployment-ready': steps([web(), available(1)]),
  'deployment-unprobed': steps([web({ containers: sleeping }), available(1)]),
  'deployment-stale': async (tools) => ({
    ...(await steps([web(), available(1)])(tools)),
    object: await tools.apply(deployment(tools.name, { release: 2 })),
  }),
  'deployment-missing-image': steps(
    [web(), available(1)],
    [web({ containers: missingImage }), has(/"reason":"(ErrImagePull|ImagePullBackOff)"/)],
  ),
  'deployment-no-registry': steps([
    web({ containers: server({ image: 'localhost:5999/notfound:1' }) }),
    has(/"reason":"(ErrImagePull|ImagePullBackOff)"/),
  ]),
  'deployment-invalid-image': steps([
    web({ containers: server({ image: 'Not:An:Image' }) }),
    has(/"reason":"InvalidImageName"/),
  ]),
  'deployment-crash': steps([web({ containers: crashing }), crashed]),
  'deployment-init-crash': steps([web({ pod: { initContainers: [crashing] } }), crashed]),
  'deployment-no-command': steps([web({ containers: server({ command: ['nonesuch'] }) }), has(/StartError/)]),
  'deployment-missing-secret': steps([
    web({ containers: server({ envFrom: [{ secretRef: { name: 'db' } }] }) }),
    has(/"reason":"CreateContainerConfigError"/),
  ]),
  'deployment-missing-volume': steps([
    web({
      pod: { volumes: [{ name: 'v', configMap: { name: 'settings' } }] },
      containers: server({ volumeMounts: [{ name: 'v', mountPath: '/v' }] }),
    }),
    has(/FailedMount/),
  ]),
  'deployment-quota': steps(withQuota, [web({ containers: costly }), both(refused, has(/ReplicaFailure/))]),
  'deployment-half': steps([
    web({ pod: onePerNode, spec: { replicas: 2 } }),
    both(has(/Unschedulable/), has(/"availableReplicas":1/)),
  ]),
  'deployment-deadline': steps([
    web({ containers: neverReady, spec: { progressDeadlineSeconds: 2 } }),
    both(running, has(/ProgressDeadlineExceeded/)),
  ]),
  'deployment-old-crashing': steps(
    [web({ containers: crashing }), crashed],
    [web({ containers: neverReady }), both(crashed, has(/Unhealthy/))],
  ),
  'deployment-rolled-back': steps(
    [web(), available(1)],
    [web({ containers: crashing }), crashed],
    [web(), available(1)],
  ),
  'deployment-recreating': steps(
    [web(slowToStop), available(1)],
    [web({ ...slowToStop, release: 2 }), has(/deletionTimestamp/)],
  ),
  'deployment-paused': steps([web(), available(1)], [web({ release: 2, spec: { paused: true } }), available(1)]),

  'statefulset-ready': steps([statefulSet({ spec: partitioned }), available(2)]),
  'statefulset-on-delete': steps(
    [statefulSet({ spec: onDelete }), available(2)],
    [statefulSet({ release: 2, spec: onDelete }), available(2)],
  ),
  'statefulset-partitioned': steps(
    [statefulSet({ spec: partitioned }), available(2)],
    [statefulSet({ release: 2, spec: partitioned }), both(available(2), has(/"updatedReplicas":1/))],
  ),
  'statefulset-blocked': steps(
    [statefulSet({ containers: neverReady }), running],
    [statefulSet(), has(/"observedGeneration":2/)],
  ),
  'statefulset-quota': steps(withQuota, [statefulSet({ containers: costly }), refused]),
  'daemonset-ready': steps([daemonSet(), available(1)]),
  'daemonset-crash': steps([daemonSet(), available(1)], [daemonSet({ containers: crashing }), crashed]),
  'daemonset-on-delete': steps(
    [daemonSet(), available(1)],
    [daemonSet({ release: 2, spec: { updateStrategy: { type: 'OnDelete' } } }), available(1)],
  ),
  'daemonset-no-nodes': steps([daemonSet({ pod: { nodeSelector: { no: 'such' } } }), has(/observedGeneration/)]),
  'replicaset-ready': steps([replicaSet(), available(1)]),

  'pod-serving': steps([plain('v1', 'Pod', { spec: podSpec(server()) }), has(/"ready":true/)]),
  'pod-running': steps([(name) => taskPod(name, 'exec sleep 600'), running]),
  'pod-succeeded': steps([(name) => taskPod(name, 'true'), ended]),
  'pod-failed': steps([(name) => taskPod(name, 'exit 3'), ended]),
  'pod-deadline': steps([(name) => taskPod(name, 'exec sleep 600', { pod: { activeDeadlineSeconds: 3 } }), ended]),
  'pod-sidecar-0': steps([(name) => taskPod(name, '', { pod: withSidecar(0) }), sidecarStays]),
  'pod-sidecar-1': steps([(name) => taskPod(name, '', { pod: withSidecar(1) }), sidecarStays]),
  'pod-native-sidecar': steps([
    (name) => taskPod(name, 'exit 3', { pod: { initContainers: [{ ...sleeping, restartPolicy: 'Always' }] } }),
    ended,
  ]),
  'job-running': steps([(name) => job(name, 'exec sleep 600'), running]),
  'job-complete': steps([(name) => job(name, 'true'), has(/"type":"Complete"/)]),
  'job-retrying': steps([(name) => job(name, 'exit 3', { spec: { backoffLimit: 3 } }), has(/"failed":1/)]),
  'job-restarting': steps([
    (name) => job(name, 'exit 3', { spec: { backoffLimit: 6 }, pod: { restartPolicy: 'OnFailure' } }),
    crashed,
  ]),
  'job-failed': steps([(name) => job(name, 'exit 3'), has(/"type":"Failed"/)]),
  'job-deadline': steps([
    (name) => job(name, 'exec sleep 600', { spec: { activeDeadlineSeconds: 2 } }),
    has(/FailureTarget/),
  ]),
  'job-suspended': steps([(name) => job(name, 'true', { spec: { suspend: true } }), has(/"type":"Suspended"/)]),
  'job-sidecar-0': steps([(name) => job(name, '', { pod: withSidecar(0) }), sidecarStays]),
  'job-quota': steps(withQuota, [(name) => job(name, '', { pod: { containers: [costly] } }), refused]),
  cronjob: steps([
    plain('batch/v1', 'CronJob', { spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: job('', 'true').spec } } }),
  ]),

  service: steps([() => service('web', { selector: { app: 'deployment-ready' } })]),
  'service-load-balancer': steps([(name) => service(name, { type: 'LoadBalancer', selector: undefined })]),
  ingress: steps([
    plain('networking.k8s.io/v1', 'Ingress', {
      spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    }),
  ]),
  'claim-first-consumer': steps(
    [
      plain('storage.k8s.io/v1', 'StorageClass', {
        provisioner: 'kubernetes.io/no-provisioner',
        volumeBindingMode: 'WaitForFirstConsumer',
      }),
    ],
    [claim('claim-first-consumer'), has(/"reason":"WaitForFirstConsumer"/)],
  ),
  'claim-no-class': steps([claim('nonesuch'), has(/ProvisioningFailed/)]),
  'claim-bound': steps(
    [
      plain('v1', 'PersistentVolume', {
        spec: {
          storageClassName: 'claim-bound',
          accessModes: ['ReadWriteOnce'],
          capacity: { storage: '1Mi' },
          hostPath: { path: '/run/claim-bound' },
        },
      }),
    ],
    [claim('claim-bound'), has(/"phase":"Bound"/)],
  ),
  'autoscaler-no-metrics': steps([web()], [autoscaler('autoscaling/v2'), has(/ScalingActive/)]),
  'autoscaler-disabled': steps([web({ spec: { replicas: 0 } })], [autoscaler('autoscaling/v1'), has(/ScalingActive/)]),
  'autoscaler-no-target': steps([autoscaler('autoscaling/v2'), has(/AbleToScale/)]),
  budget: steps([
    plain('policy/v1', 'PodDisruptionBudget', { spec: { minAvailable: 1, selector: { matchLabels: { no: 'pod' } } } }),
    has(/observedGeneration/),
  ]),
  quota: steps([plain('v1', 'ResourceQuota', { spec: { hard: { secrets: '100' } } }), has(/"used"/)]),
  namespace: ({ namespace, reach }) => reach(namespace, () => true),
  'crd-established': steps([() => crd('established.example.com', 'Widget'), has(/InitialNamesAccepted/)]),
  'crd-conflict': steps(
    [() => crd('conflict.example.com', 'Widget'), has(/InitialNamesAccepted/)],
    [
      () => {
        const rival = crd('conflict.example.com', 'Gadget');
        rival.spec.names.kind = 'Widget';
        return rival;
      },
      has(/Conflict/),
    ],
  ),
  'apiservice-available': async ({ reach, read }) =>
    reach(
      await read({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name: 'v1.apps' } }),
      () => true,
    ),
};
