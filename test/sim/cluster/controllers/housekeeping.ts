// The small controllers: those of namespaces, CRDs and PersistentVolumeClaims.
import { typeDefinedBy } from '../api/kinds.js';
import { CLAIM_PROTECTION } from '../api/strategies.js';
import { claimsOf, control, removeFinalizer, saveStatus, withCondition } from './controller.js';

/** What every namespace has without anyone deploying it. */
export function furnishNamespace({ api, store }, namespace) {
  const writer = { actor: 'controller:namespace' };
  if (store.get('ServiceAccount', namespace, 'default')) return;
  api.insert({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace } }, writer);
  if (store.get('ConfigMap', namespace, 'kube-root-ca.crt')) return;
  const metadata = { name: 'kube-root-ca.crt', namespace };
  api.insert({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'ca.crt': 'certificate' } }, writer);
}

export function runNamespaceController(cluster) {
  const { api, store } = cluster;
  const actor = 'controller:namespace';
  const enqueue = control(cluster, 'Namespace', undefined, (namespace) => {
    const { name, deletionTimestamp, finalizers } = namespace.metadata;
    if (!deletionTimestamp) return furnishNamespace(cluster, name);
    const contents = () => store.all().filter(({ metadata }) => metadata.namespace === name);
    for (const object of contents()) api.delete(object, actor);
    if (contents().length === 0 && finalizers.includes('kubernetes'))
      removeFinalizer(api, namespace, 'kubernetes', actor);
    return undefined;
  });
  store.subscribe('*', ({ type, object }) => {
    const home = type === 'deleted' ? store.get('Namespace', '', object.metadata.namespace) : undefined;
    if (home?.metadata.deletionTimestamp) enqueue(home.metadata.uid);
  });
}

export function establish({ api, store }, crd) {
  api.types.set(crd.spec.names.kind, typeDefinedBy(crd));
  const accepted = withCondition(crd.status.conditions, {
    type: 'NamesAccepted',
    status: 'True',
    reason: 'NoConflicts',
  });
  const conditions = withCondition(accepted, { type: 'Established', status: 'True', reason: 'InitialNamesAccepted' });
  saveStatus(store, crd, { acceptedNames: crd.spec.names, conditions }, 'controller:crd');
}

export function runCrdController(cluster) {
  const { api, store } = cluster;
  control(cluster, 'CustomResourceDefinition', undefined, (crd) => establish(cluster, crd));
  store.subscribe('CustomResourceDefinition', ({ type, object }) => {
    if (type !== 'deleted') return;
    for (const instance of store.list(object.spec.names.kind)) store.remove(instance, 'controller:crd');
    api.types.delete(object.spec.names.kind);
  });
}

/** A claim is bound at once, unless it names a StorageClass that does not exist. */
export function runClaimController(cluster) {
  const { api, store, warn } = cluster;
  const actor = 'controller:volume';

  const enqueue = control(cluster, 'PersistentVolumeClaim', undefined, (claim) => {
    const { name, namespace, deletionTimestamp, finalizers } = claim.metadata;
    const { storageClassName } = claim.spec;
    if (deletionTimestamp) {
      const isUsed = store.list('Pod', namespace).some((pod) => pod.spec.nodeName && claimsOf(pod).includes(name));
      if (!isUsed && finalizers.includes(CLAIM_PROTECTION)) removeFinalizer(api, claim, CLAIM_PROTECTION, actor);
    } else if (storageClassName && !store.get('StorageClass', '', storageClassName)) {
      warn(claim, 'ProvisioningFailed', `storageclass.storage.k8s.io "${storageClassName}" not found`);
    } else saveStatus(store, claim, { phase: 'Bound' }, actor);
  });
  store.subscribe('Pod', ({ type, object }) => {
    if (type !== 'deleted') return;
    for (const name of claimsOf(object))
      enqueue(store.get('PersistentVolumeClaim', object.metadata.namespace, name)?.metadata.uid);
  });
}
