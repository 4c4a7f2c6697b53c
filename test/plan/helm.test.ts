import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { builtInSchema, clientSideTarget } from '../../src/apply/merge/client-side.js';
import { handedOver } from '../../src/apply/merge/helm.js';
import { lastAppliedOf } from '../../src/apply/merge/last-applied.js';
import { serverSideBody, serverSideTarget, takeoverOf } from '../../src/apply/merge/server-side.js';
import { refOf } from '../../src/model/object.js';
import { TYPES } from '../../src/model/resource-type.js';
import { liveRecords, readRecord, revisionOf } from '../../src/plan/helm/release.js';
import { membersOf } from '../../src/plan/helm/takeover.js';
import { parseInventory } from '../../src/plan/inventory.js';
import { indexKinds } from '../../src/plan/kinds.js';
import { job } from '../support/objects.js';
import { named, planOf, SCOPE, typeFor } from '../support/planning.js';

const map = (name, data = {}, metadata = {}) =>
  named('v1', 'ConfigMap', name, { namespace: 'shop', ...metadata }, { data });

function ofHelm(object, release = 'shop', namespace = 'shop') {
  const claim = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': namespace };
  const metadata = {
    ...object.metadata,
    uid: `${object.kind}/${object.metadata.name}`,
    labels: { ...object.metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { ...object.metadata.annotations, ...claim },
  };
  return { ...object, metadata };
}

function record(version, status, release = {}) {
  const payload = gzipSync(JSON.stringify(release)).toString('base64');
  const metadata = {
    namespace: 'shop',
    uid: `r${version}`,
    labels: { owner: 'helm', version: String(version), status },
  };
  const data = { release: Buffer.from(payload).toString('base64') };
  return {
    type: TYPES.secret,
    object: named('v1', 'Secret', `sh.helm.release.v1.shop.v${version}`, metadata, { data }),
  };
}

describe("Helm's records", () => {
  const cases = [
    ['superseded deployed', [2]],
    ['superseded deployed failed failed', [2, 3, 4]],
    ['failed', [1]],
    ['superseded uninstalled', []],
    ['uninstalled pending-install', [2]],
    ['uninstalled deployed', [2]],
  ];
  for (const [statuses, live] of cases) {
    it(`count ${JSON.stringify(live)} of "${statuses}" as live`, () =>
      assert.deepEqual(
        liveRecords(statuses.split(' ').map((status, i) => record(i + 1, status))).map(revisionOf),
        live,
      ));
  }

  it('give each object its namespace, also in a List and with a repeated key', () => {
    const manifest = [
      '# Source: a.yaml',
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {k: x, k: z}',
      'apiVersion: v1\nkind: List\nmetadata: {name: l}\nitems: [{apiVersion: v1, kind: Namespace, metadata: {name: b, namespace: shop}}]',
    ].join('\n---\n');
    const hooks = [{ manifest: 'apiVersion: v1\nkind: Pod\nmetadata: {name: c, namespace: other}' }];
    const read = readRecord(record(1, 'deployed', { manifest, hooks }).object, indexKinds([TYPES.namespace]));
    assert.deepEqual(
      [...read.manifests, ...read.hooks].map(refOf).map(({ namespace, name }) => `${namespace}/${name}`),
      ['shop/a', '/b', 'other/c'],
    );
    assert.deepEqual(read.manifests[0].data, { k: 'z' });
  });

  it('are refused if they are damaged', () => {
    const { object } = record(1, 'deployed');
    assert.throws(
      () => readRecord({ ...object, data: { release: 'AAAA' } }, indexKinds([])),
      /shop\.v1 cannot be read/,
    );
  });
});

describe('an object that passes from Helm', () => {
  it('loses what any of its revisions had and the manifest lacks, and keeps what others added', () => {
    const live = ofHelm(map('a', { kept: '1', dropped: '1', ofFailed: '1', foreign: '1' }));
    live.metadata.managedFields = [
      {
        manager: 'helm3',
        operation: 'Update',
        fieldsV1: { 'f:metadata': { 'f:annotations': { 'f:meta.helm.sh/release-name': {} } } },
      },
      { manager: 'operator', operation: 'Update', fieldsV1: { 'f:data': { 'f:foreign': {} } } },
    ];
    const manifests = [map('a', { kept: '1', dropped: '1' }), map('a', { kept: '1', ofFailed: '1' })];
    const write = { type: TYPES.configMap, name: 'a', object: map('a', { kept: '2' }) };
    const schema = builtInSchema(TYPES.configMap);
    const { data, metadata } = clientSideTarget(
      write,
      handedOver(live, { manifests }, schema),
      lastAppliedOf(write.object),
      schema,
    );
    assert.deepEqual(data, { kept: '2', foreign: '1' });
    assert.deepEqual(
      [metadata.labels, Object.keys(metadata.annotations)],
      [undefined, ['kubectl.kubernetes.io/last-applied-configuration']],
    );
    assert.deepEqual(
      metadata.managedFields.map(({ manager }) => manager),
      ['operator', 'kubectl-client-side-apply'],
    );
  });
});

describe('a Secret that Helm applied server-side', () => {
  it('passes with the keys of its stringData, so that the dropped ones go', () => {
    const managedFields = [
      { manager: 'helm', operation: 'Apply', fieldsV1: { 'f:stringData': { 'f:a': {}, 'f:b': {} } } },
    ];
    const live = ofHelm(named('v1', 'Secret', 's', { managedFields }, { data: { a: 'MQ==', b: 'MQ==' } }));
    const object = named('v1', 'Secret', 's', {}, { stringData: { a: '1' } });
    const write = { type: TYPES.secret, name: 's', object, live, fromHelm: { manifests: [] } };
    const taken = takeoverOf(write, live, 'davit').object;
    assert.deepEqual(serverSideTarget(serverSideBody(write), taken, 'davit').data, { a: 'MQ==' });
  });
});

describe('the plan of a takeover', () => {
  function takeOver(manifests, live, release, { unread = [], ...options } = {}) {
    const deployed = record(1, 'deployed');
    const helm = {
      name: 'shop',
      namespace: 'shop',
      release: release && { records: [deployed], deployed: deployed.object, hooks: [], ...release },
      ...options.helm,
    };
    const recorded = membersOf(helm)
      .filter(({ name }) => !manifests.some(({ metadata }) => metadata.name === name))
      .map((ref) => {
        const object = live.find(({ metadata }) => metadata.name === ref.name);
        const lookup = unread.includes(ref.name)
          ? { state: 'unreadable', forbidden: true, message: 'no' }
          : { state: 'found', object };
        return { ref, type: typeFor(object), lookup };
      });
    const snapshot = {
      inventory: parseInventory('shop', 'inv', undefined),
      owned: { listings: [], recorded, unavailable: [] },
    };
    return planOf(manifests, live, snapshot, { ...options, helm, scope: { ...SCOPE, inventory: 'inv' } });
  }
  const outcomes = ({ prunes }) =>
    prunes.map(({ object, skip }) => `${object.metadata.name}: ${skip?.guard ?? 'pruned'}`);

  it('prunes what the chart dropped, under the guards, and retires the records last', () => {
    const kept = map('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const hook = job('migrate-3', 'true', {
      metadata: { namespace: 'shop', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
    });
    const ended = {
      ...hook,
      metadata: { ...hook.metadata, uid: 'hook' },
      status: { conditions: [{ type: 'Complete', status: 'True' }] },
    };
    const live = [...[map('a'), map('dropped'), kept].map((it) => ofHelm(it)), ofHelm(map('moved'), 'other'), ended];
    const plan = takeOver([map('a')], live, {
      manifests: [map('a'), map('dropped'), kept, map('moved')],
      hooks: [hook],
    });

    assert.deepEqual(plan.problems, []);
    assert.deepEqual(outcomes(plan), [
      'dropped: pruned',
      'kept: KeepMarker',
      'moved: Claimed',
      'migrate-3: pruned',
      'sh.helm.release.v1.shop.v1: pruned',
    ]);
    assert.deepEqual(
      plan.stages[0].add.map(({ name }) => name),
      ['a', 'dropped', 'kept', 'migrate-3'],
    );
    assert.deepEqual(
      plan.stages.slice(-4).map(({ type }) => type),
      ['hand-over', 'prune', 'record', 'retire'],
    );
  });

  it('keeps the dropped objects in the inventory under --no-prune', () => {
    const plan = takeOver([map('a')], [ofHelm(map('dropped'))], { manifests: [map('dropped')] }, { prune: false });
    assert.deepEqual(outcomes(plan), ['sh.helm.release.v1.shop.v1: pruned']);
    assert.deepEqual(
      plan.stages[0].add.map(({ name }) => name),
      ['a', 'dropped'],
    );
  });

  it('is refused if a dropped object cannot be read', () => {
    const plan = takeOver(
      [map('a')],
      [ofHelm(map('dropped'))],
      { manifests: [map('dropped')] },
      { unread: ['dropped'] },
    );
    assert.match(plan.problems[0].message, /would be left behind/);
  });

  const claims = [
    [
      'another release has',
      ofHelm(map('a'), 'other'),
      {},
      /Helm release "other", and "helm uninstall" would delete it/,
    ],
    ['a namesake in another namespace has', ofHelm(map('a'), 'shop', 'staging'), {}, /of the namespace "staging"/],
    ['another release has, with --adopt', ofHelm(map('a'), 'other'), { adopt: true }],
    ['an uninstalled release left', ofHelm(map('a')), {}],
    ['may be of a live release', ofHelm(map('a')), { helm: { isUnknown: true } }, /cannot read.*--take-over-helm/],
  ];
  for (const [name, live, options, refusal] of claims) {
    it(`${refusal ? 'refuses' : 'takes'} an object that ${name}`, () => {
      const { problems, changes } = takeOver([map('a')], [live], undefined, options);
      if (refusal) assert.match(problems[0].message, refusal);
      else assert.deepEqual([problems, changes[0].write.fromHelm], [[], { manifests: [] }]);
    });
  }
});
