import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { renderTemplates } from '../../src/manifests/render.js';
import { markLines, traceLines } from '../../src/manifests/templates/lines.js';
import { tempDir } from '../support/cleanup.js';
import { assertLines, configMapYaml, MARKER, readDir, readText } from './support.js';
import { describeTemplates } from './template-suite.js';

describeTemplates('ejs', () => ({ PATH: '' }));

describe('rendering', () => {
  it('evaluates a named template whatever the case of its extension', async () => {
    const dir = await tempDir({ 'A.YAML.EJS': configMapYaml('"n<%= 1 + 1 %>"') });
    assert.deepEqual((await readDir(dir, { filenames: ['A.YAML.EJS'] })).names, ['n2']);
  });

  it('joins files into a stream that reads as they do', async () => {
    const dir = await tempDir({
      'a.yaml': `# kept\n${configMapYaml('a')}data:\n  text: |+\n    <%= untouched %>`,
      'b.yaml.ejs': `<%# header %>\n  # indented\n---\n${configMapYaml('b')}`,
      'c.yaml.ejs': '<% if (false) { %>a: 1<% } %>\n',
      'secrets.ejson': '{}',
    });
    const { output, notices } = await renderTemplates({ filenames: [dir] });
    assert.equal(
      output,
      `---\n# kept\n${configMapYaml('a')}data:\n  text: |+\n    <%= untouched %>\n# indented\n---\n${configMapYaml('b')}`,
    );
    assert.deepEqual((await readText(output)).objects, (await readDir(dir)).objects);
    assert.match(notices[0].message, /not rendered/);
  });

  it('needs no Ruby for standard input without a tag', async () => {
    const { output } = await renderTemplates({
      filenames: ['-'],
      stdin: Readable.from(['a: 1']),
      env: { PATH: await tempDir() },
    });
    assert.equal(output, '---\na: 1\n');
  });

  it('refuses a document that is no mapping, a blank SHA and a missing directory of partials', async () => {
    const options = {
      filenames: ['-'],
      stdin: Readable.from([`a: 1\n---\n${MARKER}`]),
      currentSha: ' ',
      partialsDir: 'no/such',
    };
    const error = await renderTemplates(options).catch((thrown) => thrown);
    assertLines(error.message.split('\n'), /--current-sha is blank/, /--partials-dir/, /<stdin>:3 .*mapping/);
  });

  it('tracks lines without changing what any template yields', async () => {
    const { default: ejs } = await import('ejs');
    const piece = fc.constantFrom(
      'a',
      ' ',
      '\n',
      '\n',
      '<%= 1 %>',
      '<%- "\\n" -%>',
      '<%_ \n _%>',
      '<%# \n %>',
      '<%%',
      '%%>',
      '%>',
      '-%>',
      '<% for (const _ of "ab") { %>\n<% } -%>',
    );
    const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const text = pieces.join('');
      const outcome = (render) => {
        try {
          return render();
        } catch {
          return 'failed';
        }
      };
      assert.equal(
        outcome(() => traceLines({ file: 'a', text }, ejs.render(markLines(text)), []).text),
        outcome(() => ejs.render(text)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
