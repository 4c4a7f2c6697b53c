// An in-memory Kubernetes cluster that runs on the global timers. test/contract holds it to the real one's behaviour.
//
// What a container does is given by its env var SIM, a JSON object:
//   runMs         how long it runs; for ever if absent
//   exitCode      what it then exits with; 0 by default
//   readyAfterMs  when it becomes ready; at once by default, and never if -1
//   unreadyAfterMs  when it loses readiness for good, though it goes on running
//   fatal         a text that makes it exit with 1, soon after its start, if a variable or a mounted file has it
//   termMs        how long it takes to exit after SIGTERM
//   termExitCode  what it exits with after SIGTERM; 143 by default
//   log           its lines, in which $(VAR) is expanded
// An image whose name contains `missing` cannot be pulled, a command that begins with `no-such` cannot be started, and
// a node has no label but kubernetes.io/hostname. There is one node, called `node`, until a test adds more.
import { installKnative } from '../knative/install.js';
import { createApiServer } from './api/server.js';
import { connect } from './client/connect.js';
import { runAutoscaler } from './controllers/autoscaler.js';
import { evict } from './controllers/controller.js';
import { runDaemonSetController } from './controllers/daemon-set.js';
import { runDeploymentController } from './controllers/deployment.js';
import { runEndpointSliceController } from './controllers/endpoint-slices.js';
import { runGarbageCollector } from './controllers/garbage-collector.js';
import {
  establish,
  furnishNamespace,
  runClaimController,
  runCrdController,
  runNamespaceController,
} from './controllers/housekeeping.js';
import { runJobController } from './controllers/job.js';
import { runNodeLifecycle } from './controllers/node-lifecycle.js';
import { runPodScheduler } from './controllers/pod-scheduler.js';
import { runReplicaSetController } from './controllers/replica-set.js';
import { createWarnings } from './events.js';
import { runNodes } from './kubelet/nodes.js';
import { createScheduler } from './scheduler.js';
import { createStore } from './store.js';
import { frozen, withMetadata, withSpec } from './values.js';

/** The custom kind that is served from the start: example.com/v1 Widget. No controller writes its status. */
const WIDGETS = frozen({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} } }],
  },
});

const BY_API = { reason: 'EvictionByEvictionAPI', message: 'Eviction API: evicting' };

export function createSimCluster({ namespace = 'shop', random, id = 0 }) {
  const store = createStore();
  const scheduler = createScheduler(random);
  const api = createApiServer(store, random, id);
  const parts = { namespace, random, store, scheduler, api, warn: createWarnings(api, store) };

  api.insert({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, { actor: 'admin' });
  furnishNamespace(parts, namespace);
  establish(parts, api.insert(WIDGETS, { actor: 'admin' }));

  runPodScheduler(parts);
  const nodes = runNodes(parts);
  const lifecycle = runNodeLifecycle(parts, nodes);
  const setDemand = runAutoscaler(parts);
  runDeploymentController(parts);
  runReplicaSetController(parts);
  runDaemonSetController(parts);
  runJobController(parts);
  runEndpointSliceController(parts);
  runGarbageCollector(parts);
  runNamespaceController(parts);
  runCrdController(parts);
  runClaimController(parts);

  const homeOf = (kind) => (api.types.get(kind)?.namespaced ? namespace : undefined);
  const get = (kind, name) => store.get(kind, homeOf(kind), name);
  /** A person's action on an object that is not there does nothing, and gives undefined. */
  const ifPresent = (kind, name, act) => get(kind, name) && act(get(kind, name));

  return {
    connect: (options) => connect({ ...parts, nodes }, options),
    get,
    list: (kind) => store.list(kind, homeOf(kind)),
    create(object, actor) {
      const placed = withMetadata(object, { namespace: object.metadata.namespace ?? homeOf(object.kind) });
      return api.create(frozen(placed), { actor, manager: actor });
    },
    /** `mutate` changes a copy of the object in place, or returns another object. */
    update: (kind, name, mutate, actor, { subresource } = {}) =>
      ifPresent(kind, name, (live) => {
        const draft = structuredClone(live);
        const returned = mutate(draft);
        return api.update(live, returned?.kind === kind ? returned : draft, { actor, manager: actor, subresource });
      }),
    delete: (kind, name, actor, options) => ifPresent(kind, name, (live) => api.delete(live, actor, options)),
    scale: (kind, name, replicas, actor) =>
      ifPresent(kind, name, (live) =>
        api.update(live, withSpec(live, { replicas }), { actor, manager: actor, subresource: 'scale' }),
      ),
    evict: (name, actor = 'drain') => ifPresent('Pod', name, (pod) => evict(parts, pod, actor, BY_API)),
    /** The kubelet stops a pod to relieve its node. The pod is not deleted. */
    evictByKubelet: (name) => ifPresent('Pod', name, nodes.evict),
    /** Ends a running container once, as the kernel does when it is out of memory. Gives whether one was running. */
    oomKill: (name, container = 'main') =>
      ifPresent('Pod', name, (pod) => nodes.containerOf(pod, container)?.oomKill()),
    addNode: nodes.add,
    /**
     * Cuts a node off, so that its pods' statuses freeze and deleted ones stay terminating. After `noticeMs` it is
     * tainted and its pods are no longer Ready, and `evictMs` after that they are evicted.
     */
    loseNode: lifecycle.lose,
    recoverNode: lifecycle.recover,
    /** Tells a HorizontalPodAutoscaler how many replicas its metrics call for. */
    demand: (name, replicas) => ifPresent('HorizontalPodAutoscaler', name, (it) => setDemand(it, replicas)),
    /** In both kinds of event, `at` is `Date.now()`. */
    onChange: (listener) => store.subscribe('*', listener),
    onContainer: nodes.onContainer,
    /** Serves Knative's Service, with a stand-in for its webhook and its controller. */
    installKnative() {
      this.connect = installKnative({ ...parts, nodes });
    },
    close: scheduler.close,
  };
}
