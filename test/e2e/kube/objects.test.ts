import assert from 'node:assert/strict';
import { isCustomGroup, TYPES } from '../../../src/model/resource-type.js';
import { customKind } from '../../support/custom-kind.js';
import { inTurn } from '../../support/proxy.js';
import { until } from '../../support/until.js';
import { failureOf, namesOf, proxied, scratch } from './support.js';

const { configMap } = TYPES;

describe('reading and writing objects', () => {
  it('writes by each method, as davit', async () => {
    const { admin, map, at, add } = await scratch();
    const created = await add('a', { one: '1' });
    assert.equal(created.metadata.managedFields[0].manager, 'davit');
    await admin.replace(configMap, { ...created, data: { two: 'żółć' } });
    await admin.patch(configMap, at('a'), 'merge', { data: { three: '3' } });
    await admin.patch(configMap, at('a'), 'strategic', { data: { four: '4' } });
    await admin.patch(configMap, at('a'), 'json', [{ op: 'remove', path: '/data/three' }]);
    const apply = (force) =>
      admin.patch(configMap, at('a'), 'apply', map('a', { four: 'IV' }), { fieldManager: 'x', force });
    const conflict = await failureOf(apply(false));
    assert.deepEqual([conflict.status, conflict.causes[0].field], [409, '.data.four']);
    await apply(true);
    assert.deepEqual((await admin.get(configMap, at('a'))).data, { two: 'żółć', four: 'IV' });
  });

  it('changes nothing in a dry run', async () => {
    const { admin, map, at, add, namespace, ours } = await scratch();
    const live = await add('a');
    const dryRun = true;
    await admin.create(configMap, map('b'), { dryRun });
    await admin.replace(configMap, map('a', { x: 'y' }), { dryRun });
    await admin.patch(configMap, at('a'), 'merge', { data: { x: 'y' } }, { dryRun });
    await admin.delete(configMap, at('a'), { uid: live.metadata.uid, dryRun });
    assert.deepEqual(await admin.list(configMap, namespace, ours), [live]);
  });

  it("refuses an unknown field, and gives the server's reason and causes", async () => {
    const { admin, map } = await scratch();
    const misspelt = admin.create(configMap, { ...map('a'), dada: {} }, { dryRun: true });
    await assert.rejects(misspelt, { name: 'ApiError', status: 400, message: /unknown field "dada"/ });
    const invalid = await failureOf(admin.create(configMap, map('No_Good')));
    assert.deepEqual([invalid.status, invalid.reason, invalid.causes[0].field], [422, 'Invalid', 'metadata.name']);
  });

  it('deletes only the object and the version that it was shown', async () => {
    const { admin, at, add } = await scratch();
    const { uid, resourceVersion } = (await add('a')).metadata;
    await admin.patch(configMap, at('a'), 'merge', { data: { x: 'y' } });
    await assert.rejects(admin.delete(configMap, at('a'), { uid, resourceVersion }), { status: 409 });
    await admin.delete(configMap, at('a'), { uid });
    await admin.delete(configMap, at('a'), { uid });
    const successor = await add('a');
    await admin.delete(configMap, at('a'), { uid, resourceVersion });
    assert.deepEqual(await admin.get(configMap, at('a')), successor);
  });

  it('escapes names, and refuses one that would address something else', async () => {
    const { admin, namespace, at } = await scratch();
    const role = { ...configMap, group: 'rbac.authorization.k8s.io', kind: 'Role', plural: 'roles' };
    const name = 'app:reader #1?é';
    await admin.create(role, { apiVersion: `${role.group}/v1`, kind: 'Role', metadata: { name, namespace } });
    assert.equal((await admin.get(role, at(name))).metadata.name, name);
    for (const bad of ['', '.', '..', 'a/b']) {
      await assert.rejects(admin.delete(role, at(bad), { uid: 'x', dryRun: true }), /not a valid name/);
    }
  });

  it('keeps 64-bit integers exact', async () => {
    const [{ admin, namespace, ours }, { group, widget }] = await Promise.all([scratch(), customKind()]);
    const type = await until(async () => (await admin.discover()).types.find((found) => found.group === group));
    const size = 9007199254740993n;
    await admin.create(type, widget('w', { size }, { namespace, labels: { test: 'yes' } }));
    assert.equal((await admin.list(type, namespace, ours))[0].spec.size, size);
  });

  it('lists metadata alone under the real kind', async () => {
    const { admin, namespace, add, ours } = await scratch();
    const list = () => admin.list(configMap, namespace, { ...ours, metadataOnly: true });
    assert.deepEqual(await list(), []);
    const { metadata } = await add('a');
    assert.deepEqual(await list(), [{ apiVersion: 'v1', kind: 'ConfigMap', metadata }]);
  });

  it('lists every page, compressed, also when the snapshot expires half-way', async () => {
    const { namespace, add, ours } = await scratch();
    const names = Array.from({ length: 510 }, (_, i) => `m${i}`).sort();
    await Promise.all(names.map((name) => add(name)));
    const { proxy, cluster } = await proxied();
    proxy.decide = inTurn(({ query }) => query.continue, {}, { status: 410 });
    const list = () => cluster.list(configMap, namespace, { ...ours, pageSize: 500 });
    assert.deepEqual(namesOf(await list()), names);
    assert.deepEqual(namesOf(await list()), names);
    assert.equal(proxy.decide.left(), 0);
    assert.equal(proxy.requests[0].headers['accept-encoding'], 'gzip');
  });

  it("passes on each of the server's warnings once", async () => {
    const { admin, namespace } = await scratch();
    const type = { ...configMap, kind: 'Service', plural: 'services' };
    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'a', namespace, annotations: { 'service.kubernetes.io/topology-aware-hints': 'auto' } },
      spec: { clusterIP: 'None' },
    };
    await admin.create(type, service, { dryRun: true });
    await admin.create(type, service);
    const warnings = admin.notices.filter(({ level }) => level === 'warning');
    assert.equal(warnings.length, 1);
    assert.match(warnings[0].message, /^annotation .*topology-aware-hints is deprecated/);
  });
});

describe('discovery', () => {
  const legacy = () => ({ headers: { accept: 'application/json' } });
  const builtIn = ({ types }) => types.filter(({ group }) => !isCustomGroup(group));
  const sorted = (types) => types.map((type) => JSON.stringify({ ...type, verbs: type.verbs.toSorted() })).sort();

  it('takes two requests, and agrees with the older form', async () => {
    const { proxy, cluster } = await proxied();
    const aggregated = await cluster.discover();
    assert.deepEqual(proxy.requests.map(({ path }) => path).sort(), ['/api', '/apis']);
    for (const known of Object.values(TYPES)) {
      const found = aggregated.types.find(({ group, kind }) => group === known.group && kind === known.kind);
      assert.deepEqual({ ...found, verbs: known.verbs.filter((verb) => found.verbs.includes(verb)) }, known);
    }
    assert.equal(aggregated.types.find(({ group }) => group === 'autoscaling').version, 'v2');

    proxy.decide = legacy;
    const older = await cluster.discover();
    assert(proxy.requests.some(({ path }) => path === '/apis/apps/v1'));
    assert.deepEqual(sorted(builtIn(older)), sorted(builtIn(aggregated)));
  });

  it('names a group whose kinds cannot be read', async () => {
    const { proxy, cluster } = await proxied();
    proxy.decide = ({ path }) => (path === '/apis/batch/v1' ? { status: 403 } : legacy());
    const { types, unavailable } = await cluster.discover();
    assert(unavailable.includes('batch/v1'));
    assert(!types.some(({ group }) => group === 'batch'));
  });

  it('names a group that the server marks as stale', async () => {
    // A real APIService that is down would stall the deletion of every other test's namespace.
    const { proxy, cluster } = await proxied();
    const items = [{ metadata: { name: 'metrics.k8s.io' }, versions: [{ version: 'v1', freshness: 'Stale' }] }];
    proxy.decide = inTurn(({ path }) => path === '/apis', {
      status: 200,
      body: JSON.stringify({ kind: 'APIGroupDiscoveryList', items }),
    });
    assert.deepEqual((await cluster.discover()).unavailable, ['metrics.k8s.io/v1']);
  });
});
