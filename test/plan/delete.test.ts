import assert from 'node:assert/strict';
import { refOf } from '../../src/model/object.js';
import { planDelete } from '../../src/plan/delete.js';
import { indexKinds } from '../../src/plan/kinds.js';
import { impliedNamespace } from '../../src/plan/new-namespace.js';
import { isBeyondRollback } from '../../src/plan/rollback-scope.js';
import { annotated, claim, configMap, crd, deployment, job, secret, taskPod } from '../support/objects.js';
import { applied, named, ownedBy, planOf, typeFor } from '../support/planning.js';

const live = (apiVersion, kind, name, metadata = {}) =>
  named(apiVersion, kind, name, { namespace: 'shop', uid: `${kind}/${name}`, ...metadata });
const created = impliedNamespace('shop').object;
const NAMESPACE = { ...created, metadata: { ...created.metadata, uid: 'shop' } };
const TENANT = named('example.com/v1', 'ClusterTenant', 'blue', { uid: 'tenant' });
const WEB = applied(deployment('web'));
const DB = applied(named('apps/v1', 'StatefulSet', 'db', {}, { spec: { volumeClaimTemplates: [claim('data')] } }));
const historyOf = (setId) =>
  live('v1', 'ConfigMap', `davit-history-${setId}`, { labels: { 'state.davit/history-of': setId } });

function namespaceAfter(others, { pruneData = true, namespace = NAMESPACE, contents = [WEB, DB, ...others] } = {}) {
  const empty = planOf([], [WEB, DB], {}, { pruneData, allowMassPrune: true });
  const kinds = indexKinds([WEB, TENANT].map(typeFor));
  const { prunes } = planDelete(empty, { setId: 'namespace', kinds, namespace, contents, recorded: [] });
  const prune = prunes.find(({ object }) => object.kind === 'Namespace');
  return prune ? (prune.skip?.guard ?? 'deleted') : 'not considered';
}

describe('delete, and the namespace that davit created', () => {
  const HARMLESS = {
    "Kubernetes' own objects": [live('v1', 'ServiceAccount', 'default'), live('v1', 'ConfigMap', 'kube-root-ca.crt')],
    'its own history and lock': [historyOf('namespace'), live('coordination.k8s.io/v1', 'Lease', 'davit-namespace')],
    'what its objects own': [live('apps/v1', 'ReplicaSet', 'web-1', ownedBy(WEB)), live('v1', 'Endpoints', 'web')],
    "its StatefulSet's claims": [live('v1', 'PersistentVolumeClaim', 'data-db-12')],
    "the application's leader election": [live('coordination.k8s.io/v1', 'Lease', 'leader')],
  };
  for (const [what, objects] of Object.entries(HARMLESS))
    it(`deletes it with ${what}`, () => assert.equal(namespaceAfter(objects), 'deleted'));

  const FOREIGN = {
    "someone's Secret": live('v1', 'Secret', 'theirs'),
    "another set's history": historyOf('selector-1'),
    "another set's lock": live('coordination.k8s.io/v1', 'Lease', 'davit-selector-1'),
    'another inventory': live('v1', 'ConfigMap', 'other', { labels: { 'cli-utils.sigs.k8s.io/inventory-id': 'x' } }),
    "another StatefulSet's claim": live('v1', 'PersistentVolumeClaim', 'data-db-2-0'),
    'a claim that is marked to be kept': live('v1', 'PersistentVolumeClaim', 'data-db-0', annotated({ prune: false })),
    'what a cluster-scoped object owns': live('v1', 'ConfigMap', 'tenant', ownedBy(TENANT)),
    'a default ServiceAccount that someone has applied': applied(named('v1', 'ServiceAccount', 'default')),
  };
  for (const [what, object] of Object.entries(FOREIGN))
    it(`keeps it for ${what}`, () => assert.equal(namespaceAfter([object]), 'Claimed'));

  it('keeps it without --prune-data, or if what it holds is unknown', () => {
    assert.equal(namespaceAfter([], { pruneData: false }), 'Data');
    assert.equal(namespaceAfter([], { contents: 'unknown' }), 'Data');
  });

  it('leaves alone one that davit did not create, or that a set has taken over', () => {
    const withAnnotations = (annotations) => named('v1', 'Namespace', 'shop', { uid: 'shop', annotations });
    const owned = { ...NAMESPACE.metadata.annotations, 'config.k8s.io/owning-inventory': 'platform' };
    for (const annotations of [{}, { 'state.davit/origin': '' }, owned])
      assert.equal(namespaceAfter([], { namespace: withAnnotations(annotations) }), 'not considered');
  });
});

describe('delete, and the history', () => {
  const plan = (objects, snapshot) => {
    const empty = planOf([], objects, {}, { allowMassPrune: true });
    return planDelete(empty, { setId: 'namespace', history: historyOf('namespace'), recorded: [], ...snapshot });
  };
  const forgets = (...args) => plan(...args).stages.at(-1).history !== undefined;
  const [data, kept] = [applied(claim('data')), applied(configMap('kept', {}, annotated({ prune: false })))];

  it('keeps it only if another delete needs it to find the rest of the set', () => {
    assert.equal(forgets([WEB, data], { needsHistory: true }), false);
    assert.equal(forgets([WEB, data], { needsHistory: false }), true);
    assert.equal(forgets([WEB, kept], { needsHistory: true }), true);
  });

  it('refuses if an object of the release cannot be read', () => {
    const unread = (forbidden) => ({
      recorded: [{ ref: refOf(WEB), type: typeFor(WEB), lookup: { state: 'unreadable', forbidden, message: 'no' } }],
    });
    assert.deepEqual(
      plan([], unread(true)).missingPermissions.map(({ verb }) => verb),
      ['get', 'delete'],
    );
    assert.match(plan([], unread(false)).problems[0].message, /could not be read, so nothing was deleted/);
  });
});

describe('what a rollback neither writes nor prunes', () => {
  const widget = (directives) => named('example.com/v1', 'Widget', 'w', annotated(directives));
  const metadataOf = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, metadata });
  const server = named('v1', 'Pod', 'server', {}, { spec: { containers: [] } });

  it('is whatever starts a piece of work, and CRDs', () => {
    const objects = [
      ...[job('plain', 'true'), taskPod('migrate', 'true'), metadataOf(applied(taskPod('migrate', 'true')))],
      named('tekton.dev/v1', 'TaskRun', undefined, { generateName: 'migrate-' }),
      widget({ 'deploy-method-override': 'replace-force' }),
      named('example.com/v1', 'Widget', 'migrate-0a1b2c3d', { annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
      crd('example.com', 'Widget'),
    ];
    assert.deepEqual(
      objects.filter((object) => !isBeyondRollback(object)),
      [],
    );
  });

  it('is nothing that keeps running', () => {
    const objects = [deployment('web'), configMap('a'), secret('s', {}), server, metadataOf(applied(server))];
    assert.deepEqual(
      [...objects, widget({ phase: 'predeploy' }), named('example.com/v1', 'SealedSecret', 'db-0a1b2c3d')].filter(
        isBeyondRollback,
      ),
      [],
    );
  });
});

describe('delete, and a Secret that is a Helm hook', () => {
  const password = applied(secret('password', {}, { annotations: { 'helm.sh/hook': 'pre-install' } }));
  const cases = [
    ['deletes it with a set that has no data', [WEB], false, undefined],
    ['keeps it with a claim', [applied(claim('data'))], false, 'Data'],
    ["keeps it with a StatefulSet's claims", [DB], false, 'Data'],
    ['deletes it under --prune-data', [DB], true, undefined],
  ];
  for (const [name, others, pruneData, guard] of cases) {
    it(name, () => {
      const empty = planOf([], [password, ...others], {}, { pruneData, allowMassPrune: true });
      const { prunes } = planDelete(empty, { setId: 'namespace', kinds: indexKinds([]), contents: [], recorded: [] });
      assert.equal(prunes.find(({ object }) => object.kind === 'Secret').skip?.guard, guard);
    });
  }
});
