import assert from 'node:assert/strict';
import { pruneCandidates } from '../../src/plan/candidates.js';
import { buildLiveGraph } from '../../src/plan/graph/live.js';
import { deleteWaves } from '../../src/plan/order/delete-order.js';
import {
  annotated,
  claim,
  configMap,
  crd,
  deployment,
  ingress,
  job,
  role,
  roleBinding,
  secret,
  service,
  serviceAccount,
  tokenFor,
  webhookConfiguration,
} from '../support/objects.js';
import { applied, changeOf, named, ownedBy, planOf, SCOPE, typeFor } from '../support/planning.js';
import { guarded, guardsOf } from './guarded.js';

const messagesOf = (...args) => guarded(...args).map(({ skip }) => skip?.message);
const mounting = (secretName) => ({ volumes: [{ secret: { secretName } }] });

describe('a prune that would take another object along', () => {
  const sealed = applied(named('bitnami.com/v1alpha1', 'SealedSecret', 'db'));
  const unsealed = (metadata) => applied(secret('db', {}, { ...ownedBy(sealed), ...metadata }));
  const web = applied(deployment('web', { pod: mounting('db') }));

  it('is skipped while that is in use', () => {
    assert.deepEqual(messagesOf([sealed], { related: [unsealed(), web] }), [
      'Secret/db would be deleted with it, and Deployment/web still uses it',
    ]);
    assert.deepEqual(guardsOf([sealed, web], { related: [unsealed(), web] }), [undefined, undefined]);
  });

  it('is skipped if that is marked to be kept', () =>
    assert.deepEqual(guardsOf([sealed], { related: [unsealed(annotated({ prune: false }))] }), ['KeepMarker']));

  it('goes by the name if Secrets may not be listed, and is skipped if the listing failed', () => {
    const other = applied(named('bitnami.com/v1alpha1', 'SealedSecret', 'mail'));
    const guardsWith = (forbidden) =>
      guardsOf([sealed, other], { related: [web], ownedUnknownIn: [{ namespace: 'shop', forbidden }] });
    assert.deepEqual(
      [guardsWith(true), guardsWith(false)],
      [
        ['InUse', undefined],
        ['InUse', 'InUse'],
      ],
    );
  });

  it("is skipped for an account's token that a pod mounts", () => {
    const related = [applied(tokenFor('robot')), applied(deployment('web', { pod: mounting('robot-token') }))];
    assert.deepEqual(guardsOf([applied(serviceAccount('robot'))], { related }), ['InUse']);
  });

  it("is skipped for a running Job, unless that is a CronJob's, which must not go on starting others", () => {
    const owners = [applied(named('example.com/v1', 'Backup', 'a')), applied(named('batch/v1', 'CronJob', 'b'))];
    const related = owners.map((owner) =>
      applied(job(owner.metadata.name, ''), { status: { active: 1, succeeded: 1 } }, ownedBy(owner)),
    );
    assert.deepEqual(guardsOf(owners, { related }), ['RunningTask', undefined]);
  });
});

describe('a Secret that left the set', () => {
  const custom = (apiVersion, kind, spec) => named(apiVersion, kind, 'a', {}, { spec });
  const users = {
    'an Ingress': ingress('a', { tls: [{ secretName: 'tls' }] }),
    'a Gateway': custom('gateway.networking.k8s.io/v1', 'Gateway', {
      listeners: [{ tls: { certificateRefs: [{ name: 'tls' }] } }],
    }),
    "an account's imagePullSecrets": serviceAccount('a', { imagePullSecrets: [{ name: 'tls' }] }),
    "an account's secrets": serviceAccount('a', { secrets: [{ name: 'tls' }] }),
    "a custom resource's secretName": custom('cert-manager.io/v1', 'Issuer', { ca: { secretName: 'tls' } }),
    "a custom resource's secretKeyRef": custom('example.com/v1', 'Widget', {
      users: [{ secretKeyRef: { name: 'tls' } }],
    }),
  };
  const left = [applied(secret('tls', {})), applied(secret('other', {})), applied(configMap('tls'))];
  for (const [what, user] of Object.entries(users)) {
    it(`stays for ${what}`, () =>
      assert.deepEqual(guardsOf(left, { changes: [changeOf(user)] }), ['InUse', undefined, undefined]));
  }

  it('does not stay for a user in another namespace', () =>
    assert.deepEqual(
      guardsOf(left.slice(0, 1), { related: [applied(users['an Ingress'], {}, { namespace: 'blog' })] }),
      [undefined],
    ));
});

describe('a webhook configuration that stays', () => {
  const hook = webhookConfiguration('check', { namespace: 'shop', service: 'check', resources: ['pods'] });
  const old = applied(deployment('check'));

  it('keeps its Service and the workload behind that', () =>
    assert.deepEqual(guardsOf([applied(service('check')), old], { changes: [changeOf(hook)] }), ['InUse', 'InUse']));

  it('lets a renamed workload go', () => {
    const renamed = { ...deployment('check'), metadata: { name: 'check-v2' } };
    const changes = [changeOf(hook), changeOf(service('check'), applied(service('check'))), changeOf(renamed)];
    assert.deepEqual(guardsOf([old], { changes }), [undefined]);
  });
});

describe("the caller's access", () => {
  const caller = { username: 'system:serviceaccount:shop:ci', groups: ['system:authenticated'] };
  const accessOf = (name) =>
    [serviceAccount(name), tokenFor(name), role(name), roleBinding(name)].map((it) => applied(it));
  const boundTo = (kind, name) => [applied(role('a')), applied({ ...roleBinding('a'), subjects: [{ kind, name }] })];

  it("stays, and another account's goes", () =>
    assert.deepEqual(guardsOf([...accessOf('ci'), ...accessOf('old')], { caller }), [
      ...Array(4).fill('Caller'),
      ...Array(4).fill(undefined),
    ]));

  for (const [kind, name, groups, expected] of [
    ['User', 'deployer', [], 'Caller'],
    ['Group', 'ops', ['ops'], 'Caller'],
    ['Group', 'system:authenticated', ['system:authenticated'], undefined],
    ['User', 'deployer', ['system:masters'], undefined],
  ]) {
    it(`through the ${kind} ${name}, for a user in [${groups}], gives ${expected}`, () =>
      assert.deepEqual(guardsOf(boundTo(kind, name), { caller: { username: 'deployer', groups } }), [
        expected,
        expected,
      ]));
  }

  it('does not need a binding that the set has renamed', () => {
    const changes = [changeOf({ ...roleBinding('ci'), metadata: { name: 'deployer' } })];
    assert.deepEqual(guardsOf([applied(roleBinding('ci'))], { caller, changes }), [undefined]);
  });
});

describe('an object that two API groups serve', () => {
  function candidatesOf(declared, ...objects) {
    const changes = declared.map((object) => changeOf(object));
    const listings = objects.map((object) => ({ type: typeFor(object), state: 'found', objects: [object] }));
    return pruneCandidates(
      { resources: changes, filtered: [], changes },
      { listings, recorded: [] },
      { scope: SCOPE, prune: true },
    );
  }
  const policy = named('projectcalico.org/v3', 'NetworkPolicy', 'deny');
  const stored = applied(named('crd.projectcalico.org/v1', 'NetworkPolicy', 'default.deny'));

  it('is not pruned through the other group, although the UIDs differ', () => {
    assert.deepEqual(candidatesOf([policy], stored), []);
    assert.deepEqual(
      candidatesOf([named('crd.projectcalico.org/v1', 'NetworkPolicy', 'default.deny')], applied(policy)),
      [],
    );
  });

  it('is pruned once', () => assert.equal(candidatesOf([], applied(policy), stored).length, 1));

  it("is not confused with Kubernetes' own kind of that name", () =>
    assert.equal(candidatesOf([named('networking.k8s.io/v1', 'NetworkPolicy', 'deny')], stored).length, 1));

  it('has the guards of a Namespace if it is a Project', () => {
    const projects = ['shop', 'kube-system', 'old'].map((name) =>
      applied(named('project.openshift.io/v1', 'Project', name)),
    );
    assert.deepEqual(guardsOf(projects), ['HoldsTheSet', 'ProtectedNamespace', 'Data']);
  });
});

describe('a custom resource with a finalizer', () => {
  const widget = (metadata) =>
    applied(named('example.com/v1', 'Widget', 'w'), {}, { finalizers: ['example.com/cleanup'], ...metadata });
  const operator = [
    deployment('widgets', { pod: { serviceAccountName: 'widgets' } }),
    ...[serviceAccount('widgets'), role('widgets'), roleBinding('widgets'), crd('example.com', 'Widget')],
  ].map((object) => applied(object));

  it('is awaited before its operator goes', () => {
    const prunes = [...operator, widget()].map((object) => ({ object }));
    const waves = deleteWaves(prunes, buildLiveGraph({ objects: [] }, [], prunes));
    assert.deepEqual(
      waves[0].map(({ prune, awaited }) => [prune.object.kind, awaited]),
      [['Widget', 'fully']],
    );
  });

  it('keeps its operator for as long as it is terminating', () => {
    const left = [widget({ deletionTimestamp: 'now' }), ...operator];
    assert.deepEqual(guardsOf(left, { pruneData: true }), ['Terminating', ...Array(5).fill('InUse')]);
    assert.match(messagesOf(left)[0], /still terminating: its finalizer example.com\/cleanup has not been removed/);
  });

  it('keeps its operator while it is skipped for its data, but not for a keep marker', () => {
    const related = [applied(claim('data', ownedBy(widget())))];
    const leaving = [applied(deployment('db-operator'))];
    assert.deepEqual(guardsOf([widget(), ...leaving], { related }), ['Data', 'InUse']);
    assert.deepEqual(guardsOf([widget({ annotations: { 'davit/prune': 'false' } }), ...leaving]), [
      'KeepMarker',
      undefined,
    ]);
  });

  it('keeps no workload for a CRD that stays, nor if it is not of the set', () => {
    const [stuck, definition] = [widget({ deletionTimestamp: 'now' }), operator.at(-1)];
    assert.deepEqual(guardsOf([stuck, applied(deployment('billing'))], { related: [definition] }), [
      'Terminating',
      undefined,
    ]);
    assert.deepEqual(guardsOf([applied(deployment('order-manager'))], { related: [stuck] }), [undefined]);
  });

  it('does not keep a workload that is unlikely to be its operator', () =>
    assert.deepEqual(guardsOf([widget({ deletionTimestamp: 'now' }), applied(deployment('web'))]), [
      'Terminating',
      undefined,
    ]));
});

describe('a set with no inventory', () => {
  const app = (name) => [deployment(name), service(name)];
  const table = [
    ['replaces another application', app('blog'), app('shop'), {}, true],
    ['shares only a ConfigMap with it', [...app('blog'), configMap('ca')], [...app('shop'), configMap('ca')], {}, true],
    ['drops one of its workloads', app('shop'), [...app('shop'), ...app('blog')], {}, false],
    ['replaces a hashed ConfigMap', [configMap('settings-7ghk29bt5m')], [configMap('settings-4f9c6mb2tt')], {}, false],
    ['does not prune', app('blog'), app('shop'), { prune: false }, false],
  ];
  for (const [what, manifests, live, options, warns] of table) {
    it(`is ${warns ? '' : 'not '}warned if it ${what}`, () => {
      const { notices } = planOf(
        manifests,
        live.map((object) => applied(object)),
        {},
        options,
      );
      const said = /deletes Deployment\/shop.*another application.*--inventory NAME/;
      assert.equal(
        notices.some(({ message }) => (warns ? said : /--inventory/).test(message)),
        warns,
      );
    });
  }
});
