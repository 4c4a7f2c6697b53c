import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DavitError } from '../../src/model/errors.js';
import { tempDir } from '../support/cleanup.js';
import { assertLines, MARKER } from './support.js';

// Mocha would load a static import as CommonJS, apart from the modules that it imports lazily in turn.
const { parseBindings } = await import('../../src/manifests/bindings.js');

describe('bindings', () => {
  it('reads pairs as strings, split at the first equals sign', async () => {
    assert.deepEqual((await parseBindings(['a=1,b=x=y, c=,"d=1,""2""",e=say "hi",'])).bindings, {
      a: '1',
      b: 'x=y',
      c: '',
      d: '1,"2"',
      e: 'say "hi"',
    });
  });

  it('merges files, JSON and pairs deeply, from left to right', async () => {
    const dir = await tempDir({
      'a.yml': '---\ndb: {host: a, port: 5432}\nlist: [1, 2]\nn: y\ndebug: no\nsha: 1234e56\n',
      'b.json': '\uFEFF{"db": {"host": "b"}}',
      'empty.yaml': '# nothing\n',
    });
    assert.deepEqual(
      (await parseBindings([`@${dir}/a.yml`, `@${dir}/b.json`, `@${dir}/empty.yaml`, '{"list": [3]}', 'env=prod']))
        .bindings,
      {
        db: { host: 'b', port: 5432 },
        list: [3],
        n: 'y',
        debug: false,
        sha: '1234e56',
        env: 'prod',
      },
    );
  });

  it('keeps __proto__ an ordinary key', async () => {
    assert.deepEqual(
      Object.keys((await parseBindings(['{"__proto__": {"a": 1}}', '{"__proto__": {"b": 1}}'])).bindings),
      ['__proto__'],
    );
    assert.equal({}.b, undefined);
  });

  it('reports every bad item without quoting it', async () => {
    const dir = await tempDir({ 'a.yaml': `# c\nb: ${MARKER}: c\n`, 'b.json': '[1]', 'c.txt': '' });
    const items = [
      `a=b,${MARKER}`,
      `{a: ${MARKER}}`,
      `"a=${MARKER}`,
      ...['a.yaml', 'b.json', 'c.txt', 'd.yml'].map((name) => `@${dir}/${name}`),
    ];
    const error = await parseBindings(items).catch((thrown) => thrown);
    assertLines(
      error.message.split('\n'),
      /item 1 .*key=value/,
      /item 2 .*JSON/,
      /item 3 .*quote/,
      /a.yaml:2 /,
      /b.json .*map names/,
      /c.txt .*\.json/,
      /d.yml .*no such file/,
    );
  });

  it('reads back any pairs in CSV quoting, and refuses anything else cleanly', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'a=,"{ \n') });
    const property = fc.asyncProperty(
      fc.dictionary(fc.stringMatching(/^[a-z]+$/), text),
      text,
      async (pairs, noise) => {
        const csv = Object.entries(pairs).map(([key, value]) => `"${key}=${value.replaceAll('"', '""')}"`);
        assert.deepEqual((await parseBindings([csv.join(',')])).bindings, { ...pairs });
        await parseBindings([noise]).catch((error) => assert(error instanceof DavitError));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
