import { connect } from '../../../src/kube/connect.js';
import { TYPES } from '../../../src/model/resource-type.js';
import { afterTest } from '../../support/cleanup.js';
import { configMap } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { RUN_LABELS, uniqueName } from '../../support/sandbox.js';

/** A connection that lasts until the test ends, with the `notices` and `credentials` that it has told of. */
export async function connected(options = {}) {
  const notices = [];
  const credentials = [];
  const cluster = await connect({
    context: process.env.TEST_CONTEXT,
    onNotice: (level, message) => notices.push({ level, message }),
    onCredential: (secret) => credentials.push(secret),
    ...options,
  });
  afterTest(cluster.close);
  return { ...cluster, notices, credentials };
}

/** A connection through a fault proxy, to a server that has answered once. */
export async function proxied(proxyOptions = {}, options = {}) {
  const proxy = await faultProxy(proxyOptions);
  const cluster = await connected({ kubeconfig: proxy.kubeconfig, ...options });
  await cluster.query('/version');
  proxy.requests.length = 0;
  return { proxy, cluster };
}

/** A namespace for ConfigMaps, which costs less than a sandbox, and an undisturbed connection. */
export async function scratch() {
  const admin = await connected();
  const namespace = uniqueName();
  await admin.create(TYPES.namespace, {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace, labels: RUN_LABELS },
  });
  const map = (name, data = undefined) => configMap(name, data, { namespace, labels: { test: 'yes' } });
  return {
    admin,
    namespace,
    map,
    /** Leaves out the ConfigMap that the cluster adds to every namespace. */
    ours: { labelSelector: 'test=yes' },
    at: (name) => ({ namespace, name }),
    add: (name, data = undefined) => admin.create(TYPES.configMap, map(name, data)),
  };
}

export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

export async function whoAmI(cluster) {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  return (await cluster.query('/apis/authentication.k8s.io/v1/selfsubjectreviews', { body })).status.userInfo;
}

/** The error that the promise rejects with. */
export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );
}
