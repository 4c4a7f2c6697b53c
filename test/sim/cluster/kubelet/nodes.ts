// The cluster's nodes, each with a kubelet that can be cut off from the API server.
import { hasEnded, saveStatus, withCondition } from '../controllers/controller.js';
import { startPodWorker } from './pod-worker.js';

export const FIRST_NODE = 'node';
const READY = { type: 'Ready', status: 'True', reason: 'KubeletReady' };
const PRESSURE = { reason: 'Evicted', message: 'The node was low on resource: memory.' };

export function runNodes(parts) {
  const { api, store, warn } = parts;
  const workers = new Map();
  const listeners = new Set();
  /** Each run of a container, by its container ID. */
  const runs = new Map();
  /** For each node that is cut off, the latest version of each pod that its kubelet has not heard of. */
  const backlogs = new Map();
  const announce = (event) => {
    for (const listener of listeners) listener(event);
  };
  const isCutOff = (pod) => backlogs.has(pod.spec.nodeName);
  const warnIfHeard = (pod, reason, message) => isCutOff(pod) || warn(pod, reason, message);
  const cluster = { ...parts, runs, announce, isCutOff, warn: warnIfHeard };

  function tellKubelet(change) {
    const { type, object: pod } = change;
    const { uid, deletionTimestamp } = pod.metadata;
    if (isCutOff(pod)) return void backlogs.get(pod.spec.nodeName).set(uid, change);
    if (workers.has(uid)) workers.get(uid).observe(pod, type === 'deleted');
    else if (type === 'deleted' || !pod.spec.nodeName || hasEnded(pod)) return undefined;
    else if (deletionTimestamp) api.delete(pod, 'controller:kubelet', { gracePeriodSeconds: 0 });
    else workers.set(uid, startPodWorker(cluster, pod));
    return type === 'deleted' ? void workers.delete(uid) : undefined;
  }

  function add(name) {
    const metadata = { name, labels: { 'kubernetes.io/hostname': name } };
    reportReady(api.insert({ apiVersion: 'v1', kind: 'Node', metadata, spec: {} }, { actor: 'controller:kubelet' }));
  }

  function reportReady(node) {
    const nodeInfo = { containerRuntimeVersion: 'containerd://1.7.0' };
    saveStatus(
      store,
      node,
      { nodeInfo, conditions: withCondition(node.status.conditions, READY) },
      'controller:kubelet',
    );
  }

  store.subscribe('Pod', (change) => change.object.spec.nodeName && tellKubelet(change));
  add(FIRST_NODE);

  return {
    add,
    runs,
    isCutOff,
    containerOf: (pod, name) => workers.get(pod.metadata.uid)?.containers.find((container) => container.name === name),
    evict: (pod) => workers.get(pod.metadata.uid)?.stop(PRESSURE),
    onContainer(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    /** Its containers go on running, and nothing that happens to them is reported. */
    cutOff: (name) => void backlogs.set(name, backlogs.get(name) ?? new Map()),
    reconnect(name) {
      const backlog = backlogs.get(name);
      if (!backlogs.delete(name)) return;
      reportReady(store.get('Node', '', name));
      for (const change of backlog.values()) tellKubelet(change);
      for (const pod of store.list('Pod')) if (pod.spec.nodeName === name) workers.get(pod.metadata.uid)?.resume();
    },
  };
}
