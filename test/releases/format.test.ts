import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { stringifyJson } from '../../src/model/json.js';
import { setIdOf } from '../../src/model/scope.js';
import { bodyOf as bodyFrom, compress, decode, digestsOf, partSecret } from '../../src/releases/body.js';
import { bounded, parseHeader } from '../../src/releases/header.js';
import { releasesOf } from '../../src/releases/history.js';
import { commandLine, parseSetName, scopeOf } from '../../src/releases/set-name.js';
import { optionsToStore } from '../../src/releases/stored-options.js';
import { configMap, job, secret } from '../support/objects.js';
import { declared } from '../support/planning.js';
import { ADDRESS, headersOf, historyOf, historyWith } from './support.js';

const bodyOf = (...objects) => ({ objects, filtered: [] });

async function stored(body) {
  const { secrets: digest, ...digests } = digestsOf(body);
  const parts = await compress(body, new AbortController().signal);
  const secrets = parts.map((bytes, i) => partSecret(ADDRESS, { metadata: {} }, { name: `${i}`, bytes, digest }));
  return { secrets, header: { digests } };
}

describe("a release's body", () => {
  it('reads back as it was written', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.jsonValue()),
        fc.bigInt({ min: 2n ** 53n + 1n, max: 2n ** 63n }),
        async (all, big) => {
          const body = bodyOf(
            ...all.map((spec) => ({ ...configMap('a'), spec, big })),
            secret('s', { a: '\n\u2028é' }),
          );
          const { secrets, header } = await stored(body);
          assert.equal(stringifyJson(decode(secrets, header)), stringifyJson(body));
        },
      ),
      { seed: 1 },
    ));

  it('is split to fit in Secrets, and is refused if a part is missing, moved or changed', async () => {
    const noise = (seed) => createHash('shake256', { outputLength: 600_000 }).update(seed).digest('base64');
    const body = bodyOf(...[...'abcd'].map((name) => configMap(name, { blob: noise(name) })));
    const { secrets, header } = await stored(body);
    assert.equal(secrets.length, 3);
    assert.ok(secrets.every(({ data }) => Buffer.from(data.body, 'base64').length <= 2 ** 20));
    assert.deepEqual(decode(secrets, header), body);

    const [first, second, third] = secrets;
    const changed = { ...second, data: { body: `AAAA${second.data.body.slice(4)}` } };
    for (const parts of [[], [first, second], [first, third, second], [first, changed, third], [{ metadata: {} }]])
      assert.equal(decode(parts, header), undefined);
  });

  it("is refused if it is another release's, even if only their Secrets differ", async () => {
    const [one, other] = await Promise.all(['1', '2'].map((a) => stored(bodyOf(secret('s', { a })))));
    assert.equal(decode([{ ...one.secrets[0], data: other.secrets[0].data }], one.header), undefined);
    assert.equal(decode(one.secrets, (await stored(bodyOf(configMap('a')))).header), undefined);
  });

  it('has public digests that do not depend on what a Secret holds, and one that leaves tasks out', () => {
    const digests = (value, task) =>
      digestsOf(bodyOf(secret('db', { value }, { annotations: { value } }), job(task, 'true')));
    const [base, rotated, migrated] = [digests('a', 'm1'), digests('b', 'm1'), digests('a', 'm2')];
    const differing = (other) => Object.keys(base).filter((name) => base[name] !== other[name]);
    assert.deepEqual([differing(rotated), differing(migrated)], [['secrets'], ['input']]);
  });

  it('names a Secret of another namespace, and does not hold it', () => {
    const objects = [secret('near', {}, { namespace: 'shop' }), secret('far', {}, { namespace: 'billing' })];
    const { objects: kept, filtered } = bodyFrom(declared(...objects), 'shop');
    assert.deepEqual([kept, filtered.map(({ name }) => name)], [[objects[0]], ['far']]);
  });

  it('is read in the format that is in clusters', () => {
    const body =
      'H4sIAAAAAAAAA33MsQrCQBCE4d7HmPqatNtqaxWwEYvV24QlySbcrUI47t3lQDuxnZ/5CgadXZJE0PVWDwW86UVS1tVAeHUImNQiCMfVBh3PvCFgEefIzqAC40VAYNSA7zbJ3t48PwX1r9rLI4n/JnMjsye18fQpDMK9kW8Cz8ojuQAAAA==';
    const secrets = [
      { metadata: { annotations: { 'state.davit/secrets': 'de1258cd66e4e4bc15dfb7dbecd41732' } }, data: { body } },
    ];
    const header = parseHeader(
      '{"revision":7,"status":"success","startedAt":"2030-01-01T00:00:00.000Z","by":"ci","images":[],"tasks":[],"options":{},' +
        '"holder":"run","digests":{"input":"c569e5a465726cafe6ac70a2c552d755","lasting":""},"body":{"id":"0123456789","parts":1}}',
      7,
    );
    assert.deepEqual(decode(secrets, header), bodyOf(configMap('a'), secret('s', { a: 'b' })));
  });
});

describe("a release's header", () => {
  const [header] = headersOf('a');

  it('counts as damaged if a field has the wrong type, and never throws', () => {
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(header)), fc.jsonValue(), (field, value) => {
        const history = historyWith([], { 'release-1': JSON.stringify({ ...header, [field]: value }) });
        assert.equal(releasesOf(history, {}).length + history.damaged.length, 1);
        if (typeof value !== typeof header[field]) assert.deepEqual(history.damaged, [1]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('may have fields, and stand beside keys, that a later davit adds', () => {
    const history = historyWith([{ ...header, chart: 'shop' }], { other: 'x', 'release-0': 'x' });
    assert.deepEqual([history.headers.length, history.damaged], [1, []]);
  });

  it('is small enough for a hundred to fit in a ConfigMap', () => {
    const [text, texts] = ['x'.repeat(5000), Array(500).fill('x'.repeat(5000))];
    const { length } = JSON.stringify(
      bounded({ ...header, by: text, sha: text, images: texts, tasks: texts, sample: texts }),
    );
    assert.ok(length < 9000, `${length} bytes`);
  });

  it('keeps no bindings, paths or defaults among its options', () => {
    const given = { bindings: { a: 1 }, filenames: ['a'], kubeconfig: 'b', prune: true, serverSide: true, history: 3 };
    assert.deepEqual(optionsToStore(given), { serverSide: true, history: 3 });
  });

  it('reads as running only while its own deploy holds the lock', () => {
    const statuses = (lock) => releasesOf(historyOf('a? b?'), lock).map(({ status }) => status);
    assert.deepEqual([{ holder: 'run-2' }, { holder: 'run-3' }, {}, undefined].map(statuses), [
      ['interrupted', 'running'],
      ['interrupted', 'interrupted'],
      ['interrupted', 'interrupted'],
      ['interrupted', 'running'],
    ]);
  });
});

describe("a set's name", () => {
  it('is believed only if it gives the id that the history is labelled with', () => {
    for (const set of [{ inventory: 'shop' }, { selector: 'a=b' }, { selector: 'a=b', global: true }]) {
      const id = setIdOf(scopeOf(set, 'shop'));
      assert.deepEqual(parseSetName(JSON.stringify(set), 'shop', id), set);
      for (const text of ['', '{}', 'null', '{"inventory":"other"}', '{"selector":"a b"}'])
        assert.equal(parseSetName(text, 'shop', id), undefined);
    }
  });

  it('is printed in a command that a shell reads back word for word', () => {
    const words = ['arn:aws:eks:eu:1:cluster/a', 'a=b,c=d', 'my context', "it's", '$(id)', '*', '~', '', '"\\'];
    const printed = execFileSync('sh', ['-c', commandLine(['printf', '%s\\0', ...words])]).toString();
    assert.deepEqual(printed.split('\0').slice(0, -1), words);
  });
});
