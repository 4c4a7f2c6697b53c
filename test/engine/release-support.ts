// Releases and observations that the tests of the history share.
import assert from 'node:assert/strict';
import { ApiError } from '../../src/kube/errors.js';
import { configMap, deployment, headersIn, isForRecord, isRecord, partsOf, secret } from '../sim/harness.js';
import { ends, warningsOf } from './support.js';

/** Version `n` of an application. The options are the Deployment's. */
export function shop(n, web = {}) {
  return [
    configMap('settings', { MODE: `mode-${n}` }),
    secret('database', { PASSWORD: `password-${n}` }),
    deployment('web', { image: `shop:${n}`, configMaps: ['settings'], secrets: ['database'], ...web }),
  ];
}

export const broken = (n) => shop(n, { image: `missing:${n}` });

export async function deployAll(sim, releases, options = {}) {
  for (const objects of releases) ends('success', await sim.deploy(objects, options));
}

/** The versions of the image, the ConfigMap and the Secret, as in `shop:2 mode-2 password-2`. */
export function running({ cluster: { get } }) {
  const password = Buffer.from(get('Secret', 'database').data.PASSWORD, 'base64');
  return `${get('Deployment', 'web').spec.template.spec.containers[0].image} ${get('ConfigMap', 'settings').data.MODE} ${password}`;
}

export const version = (n) => `shop:${n} mode-${n} password-${n}`;

/** The ConfigMap of the namespace's only history. */
export const historyOf = (sim) => sim.cluster.list('ConfigMap').find(isRecord);
export const bodiesOf = (sim) => sim.cluster.list('Secret').filter(isRecord);
export const summaryOf = (releases) => releases.map(({ revision, status }) => `${revision} ${status}`);
export const recorded = (sim) => summaryOf(headersIn(historyOf(sim)));

/** The names of the Secrets with a release's objects. */
export function partsOfRelease(sim, revision) {
  return partsOf(
    historyOf(sim),
    headersIn(historyOf(sim)).find((it) => it.revision === revision),
  );
}

export function assertNoOrphans(sim, message?) {
  const owned = headersIn(historyOf(sim)).flatMap((header) => partsOf(historyOf(sim), header));
  const orphans = bodiesOf(sim).filter(({ metadata }) => !owned.includes(metadata.name));
  assert.deepEqual(orphans, [], message);
}

export function damageHeader(sim, revision) {
  const damage = ({ data }) => void Object.assign(data, { [`release-${revision}`]: '{"revision":' });
  sim.cluster.update('ConfigMap', historyOf(sim).metadata.name, damage, 'alice');
}

/** A body is immutable, so it takes a new Secret to change one. */
export function corruptBody(sim, revision) {
  const { metadata, ...body } = sim.cluster.get('Secret', partsOfRelease(sim, revision)[0]);
  const { name, labels, annotations, ownerReferences } = metadata;
  sim.cluster.delete('Secret', name, 'alice');
  const data = { body: body.data.body.slice(0, -40) };
  sim.cluster.create({ ...body, metadata: { name, labels, annotations, ownerReferences }, data }, 'alice');
}

/** The `Kind/name` of all that is in the namespace, apart from what Kubernetes put there and the lock. */
export function contentsOf(sim) {
  return ['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'Service', 'Deployment', 'ReplicaSet', 'Job', 'Pod']
    .flatMap(sim.cluster.list)
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
    .filter((key) => key !== 'ConfigMap/kube-root-ca.crt');
}

export const warned = (run) => warningsOf(run).map(({ message }) => message);

export const forbidden = ({ verb, kind }) =>
  new ApiError(403, 'Forbidden', `User "ci" cannot ${verb} resource "${kind.toLowerCase()}s" in the namespace "shop"`);

/** Options that pass only the requests for the history through `intercept`. */
export const onRecord = (intercept) => ({
  intercept: (call, perform) => (isForRecord(call) ? intercept(call, perform) : perform()),
});
