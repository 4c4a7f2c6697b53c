import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { choose, withKeys } from './support.js';

const FILE = `
name: shop
defaults:
  filenames: [k8s]
  namespace: shop
  stable-for: 2m
  canary: 10%
  bindings: { replicas: 3, db: { host: db, port: 5432 } }
  image: [web=web:1, proxy=proxy:1]
targets:
  staging: { context: staging, bindings: ["@staging.yaml", { replicas: 1 }], canary: null }
  eu: { context: prod-eu, prune-data: true, selector: app=shop }
  us: { context: prod-us, tasks: false, filenames: [k8s, us], inventory: legacy }
waves: [staging, [us, eu]]
`;
const namesOf = (waves) => waves.map((wave) => wave.map(({ name }) => name));
const optionsOf = async (text, choice) => (await choose(text, choice))[0][0].options;

describe('the targets of davit.yaml', () => {
  it('come in the order of their waves, whatever the order of --target', async () => {
    assert.deepEqual(namesOf(await choose(FILE)), [['staging'], ['us', 'eu']]);
    assert.deepEqual(namesOf(await choose(FILE, { names: ['eu', 'staging', 'eu'] })), [['staging'], ['eu']]);
    assert.deepEqual(namesOf(await choose(FILE.replace(/^waves.*/m, ''))), [['staging'], ['eu'], ['us']]);
  });

  it('take the defaults, then their own keys, with paths from the file', async () => {
    assert.deepEqual(await optionsOf(FILE, { file: 'deploy/davit.yaml' }), {
      ...{ context: 'staging', namespace: 'shop', inventory: 'shop-inventory', stableForMs: 120_000 },
      filenames: ['deploy/k8s'],
      bindings: [{ replicas: 3, db: { host: 'db', port: 5432 } }, '@deploy/staging.yaml', { replicas: 1 }],
      image: ['web=web:1', 'proxy=proxy:1'],
    });
  });

  it('are beaten by flags, which extend only the lists of settings', async () => {
    const flags = {
      filenames: ['other'],
      tasks: true,
      bindings: ['replicas=5'],
      image: ['docker.io/library/web=web:2'],
    };
    const options = await optionsOf(FILE, { names: ['us'], flags, file: 'deploy/davit.yaml' });
    assert.deepEqual([options.filenames, options.tasks, options.inventory], [['other'], true, 'legacy']);
    assert.deepEqual(options.image, ['proxy=proxy:1', 'docker.io/library/web=web:2']);
    assert.equal(options.bindings.at(-1), 'replicas=5');
  });

  const place = { context: 'prod-eu', namespace: 'shop' };
  const set = { ...place, inventory: 'shop-inventory', selector: 'app=shop' };
  const TAKEN = [
    ['status', {}, set],
    ['status', { wholeNamespace: true }, place],
    ['rollback', {}, { ...set, stableForMs: 120_000, pruneData: true }],
    ['delete', {}, set],
    ['restart', {}, { ...place, stableForMs: 120_000, selector: 'app=shop' }],
    ['restart', { deployments: ['web'] }, { ...place, stableForMs: 120_000 }],
    ['service apply', {}, place],
  ];
  for (const [command, flags, expected] of TAKEN) {
    it(`give ${command} ${Object.keys(flags)} only what it shares with deploy`, async () =>
      assert.deepEqual(await optionsOf(FILE, { command, names: ['eu'], flags }), { ...expected, ...flags }));
  }

  const VALUES = [
    ['lock: off', { lock: 'off' }],
    ['prune: no', { prune: false }],
    ['dry-run: false', { serverValidation: false }],
    ['canary: 2', { canary: '2' }],
    ['timeout: 300', { timeoutMs: 300_000 }],
    ['current-sha: 1234e56', { currentSha: '1234e56' }],
    ['filenames: k8s/', { filenames: ['k8s/'] }],
    ['filenames: ["-", /srv/k8s, ../base]', { filenames: ['-', '/srv/k8s', '../base'] }],
    ['protected-namespaces: []', { protectedNamespaces: [] }],
    ['bindings: { n: 1, text: "<%= 1 %> $HOME" }', { bindings: [{ n: 1, text: '<%= 1 %> $HOME' }] }],
    ['<<: { namespace: other, history: 3 }', { history: 3 }],
  ];
  for (const [line, expected] of VALUES) {
    it(`read ${line}`, async () => {
      const common = { context: 'staging', namespace: 'shop', inventory: 'shop-inventory' };
      assert.deepEqual(await optionsOf(withKeys(line)), { ...common, ...expected });
    });
  }

  it('take a chart for a path only if it is one', async () => {
    const dir = await tempDir({ 'charts/shop/Chart.yaml': '' });
    const chartOf = async (ref) =>
      (await optionsOf(withKeys(`chart: ${ref}`), { file: join(dir, 'davit.yaml') })).chart;
    assert.equal(await chartOf('charts/shop'), join(dir, 'charts/shop'));
    assert.equal(await chartOf('./missing'), join(dir, 'missing'));
    for (const ref of ['repo/shop', 'oci://registry.example.com/shop']) assert.equal(await chartOf(ref), ref);
  });

  const PINS = [
    ['server: "https://EU.example.com"', undefined, 'prod-eu'],
    ['server: "https://eu.example.com", context: as-a-colleague-calls-it', undefined, 'prod-eu'],
    ['server: "https://us.example.com", context: us-admin', 'prod-us', 'us-admin'],
    ['server: "https://us.example.com"', 'prod-us', 'prod-us'],
  ];
  for (const [keys, current, context] of PINS) {
    it(`find the context ${context} by ${keys}`, async () => {
      const [[target]] = await choose(`name: shop\ntargets:\n  one: { namespace: shop, ${keys} }`, { current });
      assert.deepEqual([target.context, target.options.context], [context, context]);
    });
  }

  it('may be clusters behind one gateway, whose URL then finds neither', async () => {
    const text = 'name: a\ndefaults: { namespace: a }\ntargets:\n  a: { context: red }\n  b: { context: blue }';
    assert.deepEqual(namesOf(await choose(text)), [['a'], ['b']]);
    const pinned = text.replace('context: blue', 'server: "https://gateway.example.com"');
    await assert.rejects(
      choose(pinned, { current: 'red' }),
      /several contexts reach: red, blue. Name one as "context"\./,
    );
  });

  it('need no context in the kubeconfig unless they are chosen', async () => {
    const text = `${withKeys()}\n  two: { context: theirs, namespace: shop }\n  three: { server: "https://x", namespace: shop }`;
    assert.deepEqual(namesOf(await choose(text, { names: ['one'] })), [['one']]);
  });
});
