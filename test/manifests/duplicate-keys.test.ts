import assert from 'node:assert/strict';
import { join } from 'node:path';
import { renderTemplates } from '../../src/manifests/render.js';
import { formatProblem } from '../../src/model/errors.js';
import { tempDir } from '../support/cleanup.js';
import { assertLines, configMapYaml, MARKER, readFiles, readText, sound } from './support.js';

const withSpec = (body) => `${configMapYaml('a')}spec:\n${body}\n`;

describe('a duplicate key', () => {
  const SAME = [
    [
      'text',
      `  ${MARKER}: x\n  b: x\n  ${MARKER}: x`,
      { [MARKER]: 'x', b: 'x' },
      /^<stdin>:8 .*same value 2 lines above/,
    ],
    ['text in other quotes', `  name: x\n  "name": 'x'`, { name: 'x' }, /:7 .*key "name".*on the line above/],
    ['a mapping in another order', '  a: {b: 1, c: [2]}\n  a: {c: [2], b: 1}', { a: { b: 1, c: [2] } }, /:7 /],
    ['nothing', '  a:\n  a: null', { a: null }, /:7 /],
    ['an alias of the first', '  a: &x [1]\n  a: *x', { a: [1] }, /:7 /],
    ['what a merge has overridden since', '  a: 1\n  <<: {a: 2}\n  a: 1', { a: 1 }, /:8 /],
    ['in an anchor, however often that is used', '  a: &x {b: 1, b: 1}\n  c: *x', { a: { b: 1 }, c: { b: 1 } }, /:6 /],
  ];
  for (const [what, body, spec, warning] of SAME) {
    it(`is accepted with one warning if its value is the same: ${what}`, async () => {
      const { objects, notices } = sound(await readText(withSpec(body)));
      assert.deepEqual(objects[0].spec, spec);
      assertLines(notices, warning);
    });
  }

  const DIFFERENT = [
    ['a number and a string', '  a: 1\n  a: "1"', /:7 /],
    ['a mapping with one more key', '  a: {b: 1}\n  a: {b: 1, c: 1}', /:7 /],
    ['a list in another order', '  a: [1, 2]\n  a: [2, 1]', /:7 /],
    ['nothing and something', '  a:\n  a: x', /:7 /],
    ['the third of three', '  a: x\n  a: x\n  a: z', /:8 /],
    ['what a merge has set since', '  a: 1\n  <<: {a: 2}\n  a: 2', /:8 /],
  ];
  for (const [what, body, line] of DIFFERENT) {
    it(`is refused if its value differs: ${what}`, async () => {
      const { objects, problems, notices } = await readText(withSpec(body));
      assertLines(problems, new RegExp(`${line.source}.*duplicate key: it has another value`));
      assert.deepEqual([objects, notices], [[], []]);
    });
  }

  it('is found in JSON, and in a later document', async () => {
    const json = '{"apiVersion": "v1", "kind": "ConfigMap",\n"kind": "ConfigMap", "metadata": {"name": "b"}}';
    const { names, notices } = sound(await readFiles({ 'a.yaml': `${configMapYaml('a')}---\n${json}` }));
    assert.deepEqual(names, ['a', 'b']);
    assertLines(notices, /^a.yaml:7 .*duplicate key "kind"/);
  });

  it('is named at its line in a partial, once for all calls', async () => {
    const files = {
      'a.yaml.ejs': withSpec('  a: <%= partial("labels") %>\n  b: <%= partial("labels") %>'),
      'partials/labels.yaml.ejs': 'app: shop\ntier: web\napp: shop\n',
    };
    const { objects, notices } = sound(await readFiles(files));
    assert.deepEqual(objects[0].spec.b, { app: 'shop', tier: 'web' });
    assertLines(notices, /^partials\/labels.yaml.ejs:3 .*same value 2 lines above/);
  });

  it('is rendered as it is, with the warning', async () => {
    const text = withSpec('  a: 1\n  a: 1');
    const file = join(await tempDir({ 'a.yaml': text }), 'a.yaml');
    const { output, notices } = await renderTemplates({ filenames: [file] });
    assert.equal(output, `---\n${text}`);
    assertLines(notices.map(formatProblem), /a.yaml:7 .*same value/);
  });
});
