import assert from 'node:assert/strict';
import { customKind } from '../support/custom-kind.js';
import { exits } from '../support/davit.js';
import { annotated, claim, configMap, podSpec, role, server, taskPod } from '../support/objects.js';
import { actionsOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';

const namespaceOf = (box) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: box.namespace } });
const recorded = async (box, name = 'shop') => Object.keys((await box.get(`configmap/${name}`)).data ?? {}).sort();
const SHOP = ['--inventory', 'shop'];

describe('deploy --inventory', () => {
  it('creates its own Namespace, and later prunes a Pod but not that Namespace', async () => {
    const box = await sandbox({ create: false });
    const pod = (name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: podSpec(server()) });
    const first = exits(0, await box.deploy([namespaceOf(box), ...['a', 'b', 'c'].map(pod)], ...SHOP));
    assert.equal(first.resource(`Namespace/${box.namespace}`).action, 'created');

    const second = exits(0, await box.deploy(['b', 'c', 'd'].map(pod), ...SHOP, '--prune-data'));
    assert.match(second.stderr, /1 pruned, 1 skipped/);
    assert.equal(second.resource('Pod/a').action, 'pruned');
    assert.equal(second.resource(`Namespace/${box.namespace}`).reason, 'HoldsTheSet');
    assert.deepEqual(await recorded(box), [
      `_${box.namespace}__Namespace`,
      ...['b', 'c', 'd'].map((name) => `${box.namespace}_${name}__Pod`),
    ]);
  });

  it('does not create its Namespace if something else in the input is wrong', async () => {
    const box = await sandbox({ create: false });
    const run = exits(1, await box.deploy([namespaceOf(box), { ...configMap('a'), datta: {} }], ...SHOP));
    assert.match(run.stderr, /unknown field "datta"/);
    assert.equal(await box.kubectl('get', `namespace/${box.namespace}`, '--ignore-not-found'), '');
  });

  it('prunes what a killed deploy had just created', async () => {
    const box = await sandbox();
    const kill = async () => {
      killed.kill('SIGKILL');
      await killed.done;
    };
    const proxy = await faultProxy({
      decide: ({ write, path }) => (write && path.endsWith('/roles') ? { after: kill } : undefined),
    });
    const killed = box.start('deploy', [configMap('a'), role('reader')], [...SHOP, '--lock', 'off'], {
      env: proxy.env,
    });
    assert.equal((await killed.done).signal, 'SIGKILL');
    assert.equal(exits(0, await box.deploy(configMap('a'), ...SHOP)).resource('Role/reader').action, 'pruned');
    assert.deepEqual(await recorded(box), [`${box.namespace}_a__ConfigMap`]);
  });

  it("shares a namespace, and takes another set's object only with --adopt", async () => {
    const box = await sandbox();
    await box.apply(configMap('kubectls'));
    const shared = configMap('shared', {}, annotated({ 'deploy-method-override': 'create' }));
    exits(0, await box.deploy([configMap('blogs'), shared], '--inventory', 'blog'));
    assert.match(exits(1, await box.deploy(shared, ...SHOP)).stderr, /belongs to the inventory blog\..*--adopt/);
    exits(0, await box.deploy(shared, ...SHOP, '--adopt'));

    const blog = exits(0, await box.deploy(configMap('blogs'), '--inventory', 'blog'));
    assert.equal(blog.resource('ConfigMap/shared').reason, 'Claimed');
    assert.deepEqual(await recorded(box, 'blog'), [`${box.namespace}_blogs__ConfigMap`]);

    const plain = exits(0, await box.deploy(configMap('kubectls')));
    assert.deepEqual(actionsOf(plain), {
      'ConfigMap/kubectls': 'unchanged',
      'ConfigMap/blogs': 'prune-skipped',
      'ConfigMap/shared': 'prune-skipped',
    });
  });

  it("takes over kpt's record, and spares what it lists but does not own", async () => {
    const box = await sandbox();
    const member = { annotations: { 'config.k8s.io/owning-inventory': 'from-kpt' } };
    const keys = [
      'kept__ConfigMap',
      'unowned__ConfigMap',
      'gone__ConfigMap',
      'system__old_rbac.authorization.k8s.io_Role',
    ];
    const record = configMap('shop', Object.fromEntries(keys.map((key) => [`${box.namespace}_${key}`, ''])), {
      labels: { 'cli-utils.sigs.k8s.io/inventory-id': 'from-kpt' },
    });
    await box.apply([record, configMap('kept', {}, member), configMap('unowned'), role('system:old', member)]);
    const run = exits(0, await box.deploy(configMap('kept', {}), ...SHOP));
    assert.equal(run.resource('Role/system:old').action, 'pruned');
    assert.equal(run.resource('ConfigMap/unowned').action, 'prune-skipped');
    assert.deepEqual(await recorded(box), [`${box.namespace}_kept__ConfigMap`]);
  });

  it('spares a cluster-scoped object that owns a claim through an object outside the set', async () => {
    const [box, { widget, resource }] = await Promise.all([sandbox(), customKind({ scope: 'Cluster' })]);
    exits(0, await box.deploy([configMap('a'), widget('database')], ...SHOP));
    const ownedBy = async (ref) => {
      const { apiVersion, kind, metadata } = JSON.parse(await box.kubectl('get', ref, '--output=json'));
      return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] };
    };
    await box.apply(role('between', await ownedBy(`${resource}/database`)));
    await box.apply(claim('volume', await ownedBy('role/between')));
    assert.match(
      exits(0, await box.deploy(configMap('a'), ...SHOP)).resource('Widget/database').message,
      /owns PersistentVolumeClaim\/volume/,
    );
  });

  it('prunes an object of a kind that was added while it queued for the lock', async () => {
    const [box, { widget, definition, resource }] = await Promise.all([sandbox(), customKind({ install: false })]);
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const proxy = await faultProxy({
      decide: ({ write, path }) => (write && path.endsWith('/customresourcedefinitions') ? released : undefined),
    });
    const first = box.start('deploy', [configMap('a'), definition, widget('w')], SHOP, { env: proxy.env });
    await first.printed(/Predeploy/);
    const second = box.start('deploy', configMap('a'), SHOP);
    await second.printed(/waiting for the lock/);
    release();
    exits(0, await first.done);
    exits(0, await second.done);
    assert.deepEqual(await box.names(resource), []);
  });

  it("keeps a Namespace or CRD that holds another's object or a marked one, even with --prune-data", async () => {
    const [box, other, { widget, definition, resource }] = await Promise.all([
      sandbox(),
      sandbox(),
      customKind({ install: false }),
    ]);
    exits(0, await box.deploy([configMap('a'), namespaceOf(other), definition], ...SHOP));
    await other.apply(widget('precious', {}, annotated({ prune: false })));
    exits(0, await other.deploy(configMap('theirs'), '--inventory', 'blog'));
    const outcomes = async () => {
      const run = exits(0, await box.deploy(configMap('a'), ...SHOP, '--prune-data'));
      return [`Namespace/${other.namespace}`, `CustomResourceDefinition/${resource}`].map((ref) => {
        const { reason, action } = run.resource(ref) ?? {};
        return reason ?? action;
      });
    };
    assert.deepEqual(await outcomes(), ['Claimed', 'KeepMarker']);
    const forced = {
      ...definition,
      metadata: { name: resource, ...annotated({ 'deploy-method-override': 'replace-force' }) },
    };
    assert.match(
      exits(1, await box.deploy(forced, ...SHOP, '--prune-data')).stderr,
      /Widget\/precious would be deleted with it/,
    );
    await other.kubectl('annotate', `${resource}/precious`, 'davit/prune-');
    assert.match(
      exits(1, await box.deploy([forced, widget('own')], ...SHOP, '--prune-data')).stderr,
      /still holds Widget\/own/,
    );
    await other.kubectl('delete', 'configmap/theirs', 'configmap/blog');
    assert.deepEqual(await outcomes(), ['pruned', 'pruned']);
  });

  it('refuses a ConfigMap of that name that is not an inventory', async () => {
    const box = await sandbox();
    await kubectl(['create', '-n', box.namespace, '-f', '-'], { input: toYaml(configMap('shop')) });
    assert.match(exits(1, await box.deploy(configMap('a'), ...SHOP)).stderr, /is not an inventory/);
    assert.deepEqual((await box.get('configmap/shop')).data, { key: 'value' });
  });

  it('takes an instance before its CRD, a Pod with a new ServiceAccount, and a second namespace, also in diff', async () => {
    const [box, other, { widget, definition, resource }] = await Promise.all([
      sandbox(),
      sandbox(),
      customKind({ install: false }),
    ]);
    const binding = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name: 'reader' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'ServiceAccount', name: 'migrator' }],
    };
    const migrator = [
      taskPod('migrate', 'true', { pod: { serviceAccountName: 'migrator' } }),
      binding,
      role('reader'),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'migrator' } },
    ];
    const set = [widget('first'), definition, migrator, configMap('far', {}, { namespace: other.namespace })];
    assert.deepEqual(
      new Set(Object.values(actionsOf(exits(0, await box.start('diff', set, SHOP).done)))),
      new Set(['created']),
    );
    exits(0, await box.deploy(set, ...SHOP));
    assert(await other.get('configmap/far'));

    const withoutCrd = exits(0, await box.deploy(widget('first'), ...SHOP, '--prune-data', '--allow-mass-prune'));
    assert.equal(withoutCrd.resource(`CustomResourceDefinition/${resource}`).reason, 'HoldsTheSet');
    assert.equal(await other.get('configmap/far'), undefined);
  });
});
