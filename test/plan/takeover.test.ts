import assert from 'node:assert/strict';
import { driftOf } from '../../src/plan/drift.js';
import { inventoryNameIn, parseInventory } from '../../src/plan/inventory.js';
import { configMap, deployment, secret } from '../support/objects.js';
import { applied, changeOf, planOf, SCOPE } from '../support/planning.js';

describe('an object that another set holds', () => {
  const ownerId = parseInventory('shop', 'shop', undefined).id;
  function problemOf({ namespace = 'shop', owner, holder, inventory, adopt }) {
    const manifest = configMap('a', { key: 'new' }, { namespace });
    const object = applied(manifest);
    if (owner) object.metadata.annotations['config.k8s.io/owning-inventory'] = owner;
    const snapshot = {
      holders: holder && { [`/ConfigMap/${namespace}/a`]: holder },
      inventory: inventory && parseInventory('shop', inventory, undefined),
    };
    return planOf([manifest], [object], snapshot, { scope: { ...SCOPE, inventory }, adopt }).problems[0]?.message;
  }
  const shop = { owner: ownerId, holder: { namespace: 'shop', inventory: 'shop' } };
  const staging = { namespace: 'staging', holder: { namespace: 'staging', revision: 4 }, inventory: 'preview' };

  it('asks for a forgotten --inventory, and never advises --adopt then', () => {
    assert.match(problemOf(shop), /Pass --inventory shop/);
    for (const message of [problemOf(shop), problemOf({ owner: 'unknown-id' })])
      assert.doesNotMatch(message, /--adopt/);
  });

  it('offers both ways to a deploy with another inventory', () => {
    assert.match(problemOf({ ...shop, inventory: 'shpo' }), /pass --inventory shop\..*--adopt/);
  });

  it("is refused if it is in another namespace's release, unless --adopt", () => {
    assert.match(problemOf(staging), /release 4 of the namespace "staging"\. Correct the namespace/);
    assert.equal(problemOf({ ...staging, adopt: true }), undefined);
    assert.equal(problemOf({ ...staging, holder: undefined }), undefined);
  });

  it("has its inventory's name in the id, which holds only in that inventory's namespace", () => {
    assert.deepEqual([inventoryNameIn(ownerId, 'shop'), inventoryNameIn(ownerId, 'other')], ['shop', undefined]);
  });

  it('is warned of if nothing of the set goes to the target namespace', () => {
    const warns = (...namespaces) =>
      planOf(namespaces.map((namespace) => configMap('a', {}, { namespace }))).notices.some(({ message }) =>
        message.startsWith('Nothing of this set goes to'),
      );
    assert.deepEqual([warns('staging'), warns('staging', 'shop')], [true, false]);
  });
});

describe('drift', () => {
  const drift = (manifest, edit, stored) => {
    const change = changeOf(manifest, edit && applied(manifest, edit));
    const written = stored && { action: 'configured', object: applied(manifest, stored) };
    return driftOf(change, written && { state: 'accepted', written });
  };
  const web = deployment('web');
  const encoded = (value) => ({ stringData: undefined, data: { password: Buffer.from(value).toString('base64') } });

  it('names the fields that differ, with or without a dry run', () => {
    const scaled = { spec: { ...web.spec, replicas: 5 } };
    const expected = { drift: 'changed', driftedFields: ['spec.replicas'] };
    assert.deepEqual([drift(web, scaled), drift(web, scaled, {})], [expected, expected]);
  });

  it("names a Secret's key, and not its value", () => {
    const db = secret('db', { password: 'declared' });
    assert.deepEqual(drift(db, encoded('rotated')), { drift: 'changed', driftedFields: ['data.password'] });
    assert.deepEqual(drift(db, encoded('declared')), {});
  });

  it('is none for what admission changes on every write, nor for a field that the manifest lacks', () => {
    const mutated = { data: { key: 'mutated' } };
    assert.deepEqual(drift(configMap('a'), mutated, mutated), {});
    assert.deepEqual(drift(configMap('a'), { data: { key: 'value', theirs: '1' } }), {});
  });

  it('is "missing" for an object that is gone', () => assert.deepEqual(drift(web), { drift: 'missing' }));
});
