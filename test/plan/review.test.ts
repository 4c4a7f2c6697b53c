import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatProblem } from '../../src/model/errors.js';
import { createMasker } from '../../src/model/masking.js';
import { DEFAULTS } from '../../src/options/defaults.js';
import { SCHEMA } from '../../src/options/schema.js';
import { differencesFrom } from '../../src/plan/review/compare.js';
import { digestWith } from '../../src/plan/review/digests.js';
import { printPlan } from '../../src/plan/review/fingerprint.js';
import { flagsOf } from '../../src/plan/review/flags.js';
import { formatPlanFile, parsePlanFile } from '../../src/plan/review/format.js';
import { configMap, deployment, secret } from '../sim/objects.js';
import { applied, declared, planOf, SCOPE } from '../support/planning.js';

const KEY = { anchor: { kind: 'Namespace', namespace: '', name: 'shop' }, salt: 'salt', cluster: 'cluster' };
const OPTIONS = { ...DEFAULTS, scope: SCOPE, context: 'test' };
const RUNS = { seed: 1, numRuns: 60 };

function print(manifests, live = [], { reviewed, uid = 'anchor', mask = (text) => text } = {}) {
  const snapshot = { tasks: [], owned: { listings: [] } };
  const planned = { ...declared(...manifests), plan: planOf(manifests, live), snapshot, options: OPTIONS };
  return printPlan(planned, { key: KEY, digest: digestWith(uid), mask }, reviewed);
}

/** Each side is the manifests and the live objects. The first goes through the text of a plan file. */
function differences(before, after) {
  const [reviewed] = parsePlanFile(formatPlanFile([print(...before).fingerprint])).plans;
  const problems = differencesFrom(reviewed, print(...after, { reviewed }));
  return problems.map(({ resource, message }) => formatProblem({ resource, message }));
}

function changed(object, change) {
  const copy = structuredClone(object);
  change(copy);
  return copy;
}

const containerOf = (object) => object.spec.template.spec.containers[0];
const digestsIn = (value) => JSON.stringify(value).match(/(?<=")[\w-]{22}(?=")/g);

describe("a plan's fingerprint", () => {
  const web = (n, annotations) =>
    deployment('web', { image: `shop:${n}`, replicas: null, env: { A: 'a' }, annotations });
  const at = (path) => [`Deployment/web: the live object has changed since the plan was made, at ${path}.`];
  const first = 'spec.template.spec.containers[0]';
  const REPLACE = { 'davit/deploy-method-override': 'replace' };
  const edits = [
    ['status', (it) => (it.status = { readyReplicas: 3 }), []],
    ['bookkeeping', (it) => Object.assign(it.metadata, { resourceVersion: '9', generation: 9, managedFields: [] }), []],
    ["a controller's annotation", (it) => (it.metadata.annotations['example.com/seen'] = 'now'), []],
    ['replicas that the manifest leaves open', (it) => (it.spec.replicas = 7), []],
    ['a field that the write sets anyway', (it) => (containerOf(it).image = 'shop:hotfix'), at(`${first}.image`)],
    ['the very change of the plan', (it) => (containerOf(it).image = 'shop:2'), at(`${first}.image`)],
    [
      'a field that the write would put back',
      (it) => (containerOf(it).env[1].value = 'b'),
      at(`${first}.env[1].value`),
    ],
    ['a declared item that is removed', (it) => containerOf(it).env.pop(), at(`${first}.env[1]`)],
    ['a field that only a replace removes', (it) => (it.spec.minReadySeconds = 5), [], at('spec.minReadySeconds')],
  ];
  for (const [what, edit, expected, ifReplaced = expected] of edits) {
    it(`${expected.length > 0 ? 'changes' : 'stays'} with a live edit of ${what}`, () => {
      for (const annotations of [{}, REPLACE]) {
        const [manifests, live] = [[web(2, annotations)], applied(web(1, annotations))];
        const found = differences([manifests, [live]], [manifests, [changed(live, edit)]]);
        assert.deepEqual(found, annotations === REPLACE ? ifReplaced : expected);
      }
    });
  }

  it('stays if someone puts a container before the one that it changes', () => {
    const live = applied(web(1));
    const injected = changed(live, ({ spec }) => spec.template.spec.containers.unshift({ name: 'proxy', image: 'p' }));
    assert.deepEqual(differences([[web(2)], [live]], [[web(2)], [injected]]), []);
  });

  it('changes if an object appears or goes', () => {
    const [manifests, live] = [[configMap()], [applied(configMap())]];
    assert.deepEqual(differences([manifests, []], [manifests, live]), [
      'ConfigMap/settings: the plan would create it, but it exists by now.',
    ]);
    assert.match(`${differences([manifests, live], [manifests, []])}`, /has been deleted/);
  });

  const keys = fc.oneof(fc.stringMatching(/^[a-z.]{1,6}$/), fc.constantFrom('constructor', 'toString'));
  const data = fc.dictionary(keys, fc.string(), { minKeys: 1, maxKeys: 4, noNullPrototype: true });

  it('does not depend on the order of objects or of fields', () =>
    fc.assert(
      fc.property(data, data, (next, old) => {
        const reversed = Object.fromEntries(Object.entries(next).reverse());
        const live = [applied(configMap('a', old)), applied(configMap('gone'))];
        const before = [[configMap('a', next), secret('b', next)], live];
        assert.deepEqual(differences(before, [[secret('b', reversed), configMap('a', reversed)], live]), []);
      }),
      RUNS,
    ));

  it('changes with any value of the input, also of a Secret', () =>
    fc.assert(
      fc.property(data, fc.constantFrom(configMap, secret), fc.boolean(), (values, make, exists) => {
        const [key] = Object.keys(values);
        const live = exists ? [applied(make('a', values))] : [];
        const found = differences(
          [[make('a', values)], live],
          [[make('a', { ...values, [key]: `${values[key]}x` })], live],
        );
        assert.equal(found.length, 1);
        assert.match(found[0], /its manifest is not the reviewed one, at data/);
        assert.equal(found[0].split(', at ')[1].includes(key) || make === secret, true);
      }),
      RUNS,
    ));

  it('holds no value, new or old, and no secret that is used as a name', () => {
    const values = (n) => ({ PASSWORD: `hunter-two-${n}` });
    const objects = (n) => [
      secret('a', values(n)),
      configMap('b', { ...values(n), [`key-hunter-two-${n}`]: 'x' }),
      deployment('c', { env: { [`hunter-two-${n}`]: `hunter-two-${n}` } }),
    ];
    const masker = createMasker();
    for (const n of [1, 2]) masker.addSecret(objects(n)[0]);
    const live = objects(1).map((object) => applied(object));
    const text = formatPlanFile([print(objects(2), live, { mask: masker.maskText }).fingerprint]);
    assert.match(text, /data\.PASSWORD/);
    assert.doesNotMatch(text, /hunter|aHVudGVy/);
  });

  it('shares no digest with that of a guesser who lacks the UID of the anchor, or of a live Secret', () => {
    const [next, live] = [[secret('a', { PIN: '1234' })], applied(secret('a', { PIN: '0000' }))];
    const of = (...args) => {
      const [{ input, overwrites }] = print(next, ...args).fingerprint.objects;
      return digestsIn([input, overwrites]);
    };
    const shared = (...guess) => of(...guess).filter((digest) => of([live]).includes(digest));
    assert.equal(shared([live]).length, 2);
    assert.deepEqual(shared([live], { uid: 'guess' }), []);
    assert.deepEqual(shared([changed(live, ({ metadata }) => (metadata.uid = 'guess'))]), []);
  });

  it('does not show that two fields have the same value', () => {
    const [a, b] = print([configMap('a', { x: 'same', y: 'same' }), configMap('b', { x: 'same' })]).fingerprint.objects;
    assert.equal(new Set([a.fields.data.x, a.fields.data.y, b.fields.data.x]).size, 3);
  });

  it('has each flag of deploy, unless that is known not to matter', () => {
    const showInObjects = /^(Arguments|Input|Helm charts|Options|Targets)/;
    const harmless =
      `globalTimeoutMs timeoutMs failureGraceMs settleMs allowMassPrune protectedNamespaces createNamespace
      serverValidation engine concurrency lock lockTimeoutMs inventory`.split(/\s+/);
    const other = {
      boolean: (it) => !it,
      string: () => '7',
      strings: () => ['a/b'],
      integer: () => 7,
      duration: () => 7000,
    };
    const base = { ...OPTIONS, canary: '1' };
    const ignored = Object.entries(SCHEMA.deploy)
      .filter(
        ([name, { section }]) =>
          /^(tasks|takeOverHelm)$/.test(name) || !(showInObjects.test(section) || harmless.includes(name)),
      )
      .filter(
        ([name, { type }]) =>
          `${Object.entries(flagsOf({ ...base, [name]: other[type](base[name]) }))}` ===
          `${Object.entries(flagsOf(base))}`,
      );
    assert.deepEqual(
      ignored.map(([name]) => name),
      [],
    );
  });
});

describe('the format of a plan file', () => {
  const good = formatPlanFile([print([configMap()]).fingerprint]);
  const edited = (change) => JSON.stringify(changed(JSON.parse(good), change));
  for (const [what, text, error] of [
    ['is empty', '\n', /is empty/],
    ['is a manifest', JSON.stringify(secret()), /is not a plan file/],
    ['is of a later version', edited((it) => (it.version = 2)), /has format 2, and this davit reads only format 1/],
    ['has no plans', edited((it) => (it.plans = [])), /is damaged/],
    ['lacks its deletions', edited((it) => delete it.plans[0].deletions), /is damaged/],
    ['has a path for an anchor', edited((it) => (it.plans[0].key.anchor.name = '../secrets/a')), /is damaged/],
    [
      'is nested without end',
      good.replace('"fields":', `"fields":${'{"a":'.repeat(9999)}""${'}'.repeat(9999)},"b":`),
      /is damaged/,
    ],
  ]) {
    it(`refuses a file that ${what}`, () => assert.match(parsePlanFile(text).error, error));
  }

  it('refuses a file that is cut short anywhere', () => {
    for (let length = 0; length < good.trimEnd().length; length++)
      assert.match(parsePlanFile(good.slice(0, length)).error, length < 20 ? /empty|not a plan file/ : /cut short/);
  });
});
