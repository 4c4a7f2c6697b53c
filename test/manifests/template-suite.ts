import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { assertLines, configMapYaml, MARKER, readDir, readFiles, sound } from './support.js';

const LANGUAGES = {
  erb: {
    call: (name, locals = '') => `<%= partial "${name}"${locals && `, ${locals}`} %>`,
    loop: ['<% %w(a b).each do |item| -%>', '<% end -%>'],
    local: 'locals[:size]',
    hash: 'db["host"]',
    failures: {
      '<% raise "size is too small" %>': /:2 {2}size is too small$/,
      '<%= Integer(password) %>': /:2 .*ArgumentError/,
      '<%= JSON.parse(password) %>': /:2 .*JSON::ParserError/,
      '<%= Shellwords.escape(password) %>': /:2 .*"Shellwords" is not defined.*require its library/,
      '<%= {}.host %>': /:2 .*write \["host"\]/,
      '<%= password.nonsense %>': /:2 .*String has no method "nonsense"/,
      '<%= current_sha.size %>': /:2 .*"size" is called on nil/,
      '<%= ENV.fetch("UNSET_NAME") %>': /:2 .*"UNSET_NAME" is not set/,
      '<%= 1 / 0 %>': /:2 .*divided by 0/,
      '<% exit %>': /:2 .*exit/,
      [`<%= "${MARKER}" ) %>\nb: 1`]: /:2 .*syntax error/,
      '<% if password %>': /:2 .*syntax error/,
      '<%= "\\xFF" %>': /not text/,
    },
  },
  ejs: {
    call: (name, locals = '') => `<%= partial("${name}", {${locals}}) %>`,
    loop: ['<% for (const item of ["a", "b"]) { -%>', '<% } -%>'],
    local: 'locals.size',
    hash: 'db.host',
    failures: {
      '<% throw new Error("size is too small") %>': /:2 {2}size is too small$/,
      '<% throw "size is too small" %>': /size is too small$/,
      '<%= JSON.parse(password) %>': /:2 .*SyntaxError/,
      '<%= password.nonsense() %>': /:2 .*password.nonsense is not a function/,
      '<%= current_sha.length %>': /:2 .*null \(reading 'length'\)/,
      [`<%= "${MARKER}" ) %>\nb: 1`]: /:2 .*syntax error/,
      '<% if (password) { %>': /:2 .*syntax error/,
    },
  },
};

/** Declares the tests that both template languages must pass. */
export function describeTemplates(extension, provideEnv) {
  const { call, loop, local, hash, failures } = LANGUAGES[extension];
  describe(`.${extension} templates`, () => {
    let env;
    before(async () => {
      env = await provideEnv();
    });

    const templates = (files) =>
      Object.fromEntries(Object.entries(files).map(([name, text]) => [`${name}.${extension}`, text]));
    const read = (files, options) => readFiles(templates(files), { env, ...options });
    const withData = (data) => `${configMapYaml('a')}data:\n${data}\n`;

    it('prints bindings as YAML can take them, unescaped, whatever the locale', async () => {
      const bindings = {
        text: '<é&😀>',
        list: ['a', 'b'],
        db: { host: 'h' },
        none: null,
        big: 2n ** 62n + 1n,
        'not-a-name': 1,
      };
      const body = `spec:\n  a: é<%= text %>\n  b: <%= list %>\n  c: <%= ${hash} %><%= none %>\n  d: <%= big %>\n  e: <%% x %>\n`;
      const { objects } = sound(
        await read({ 'a.yaml': configMapYaml('a') + body }, { bindings, env: { ...env, LC_ALL: 'C' } }),
      );
      assert.deepEqual(objects[0].spec, { a: 'é<é&😀>', b: ['a', 'b'], c: 'h', d: 2n ** 62n + 1n, e: '<% x %>' });
    });

    it('has current_sha, ENV, and one deployment_id for each directory', async () => {
      const text = withData(
        '  id: "<%= deployment_id %>"\n  sha: "<%= current_sha %>"\n  env: "<%= ENV["TASK_ID"] %>"',
      );
      const data = async (options) => {
        const input = await read(
          { 'a.yaml': text, 'b.yml': text, 'sub/c.yaml': text },
          { recursive: true, ...options },
        );
        return sound(input).objects.map((object) => object.data);
      };
      const [a, b, c] = await data({ currentSha: '0123456789abcdef' });
      assert.match(a.id, /^01234567-[\da-f]{8}$/);
      assert.deepEqual([a.sha, a.id === b.id, a.id === c.id], ['0123456789abcdef', true, false]);
      assert.match((await data())[0].id, /^[\da-f]{16}$/);
      assert.deepEqual((await data({ env: { ...env, TASK_ID: 'run-7' } }))[0], { id: 'run-7', sha: '', env: 'run-7' });
    });

    it('fits a partial at any indentation, with its arguments, nested, and in the dialect of the rest', async () => {
      const files = {
        'a.yaml': `${configMapYaml('a')}spec:\n  deep:\n    <<: ${call('outer', 'size: 2')}\n    own: 1\n`,
        'partials/outer.yaml': `# comment\nsize: <%= size + ${local} %>\ninner: ${call('inner')}\n`,
        'partials/inner.yml': '- <%= region %>\n- 0400\n- 12:30\n- |\n  two\n  lines\n',
      };
      const { objects } = sound(await read(files, { bindings: { region: 'eu' } }));
      assert.deepEqual(objects[0].spec.deep, { size: 4, inner: ['eu', 256, '12:30', 'two\nlines\n'], own: 1 });
    });

    it('looks for a partial in --partials-dir, then beside the template, then one level up', async () => {
      const dir = await tempDir(
        templates({
          'app/a.yaml': withData(`  a: ${call('a')}\n  b: ${call('b')}\n  c: ${call('c')}`),
          'given/a.yaml': 'given',
          ...Object.fromEntries(['a', 'b'].map((name) => [`app/partials/${name}.yaml`, 'beside'])),
          ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`partials/${name}.yaml`, 'above'])),
        }),
      );
      const { objects } = sound(await readDir(dir, { env, filenames: ['app'], partialsDir: join(dir, 'given') }));
      assert.deepEqual(objects[0].data, { a: 'given', b: 'beside', c: 'above' });
    });

    it("places objects and fields at the template's own lines, through loops, long values and partials", async () => {
      const files = {
        'a.yaml': `<%# one\ntwo %>\n${loop[0]}\n---\n${configMapYaml('<%= item %>')}data:\n  long: <%= long %>\n  last: x\n${loop[1]}\n${call('whole')}\n---\n${configMapYaml('d')}`,
        'partials/whole.yaml': `# comment\n---\n${configMapYaml('c')}`,
      };
      const { manifests, names, dir } = sound(await read(files, { bindings: { long: '|\n    1\n    2' } }));
      assert.deepEqual(names, ['a', 'b', 'c', 'd']);
      assert.deepEqual(
        manifests.map(
          ({ source, lineOf }) =>
            `${source.file.slice(dir.length + 1, -4)}:${source.line}:${lineOf(['metadata', 'name'])}`,
        ),
        ['a.yaml:5:8', 'a.yaml:5:8', 'partials/whole.yaml:3:6', 'a.yaml:15:18'],
      );
      assert.deepEqual([manifests[1].lineOf(['data', 'long']), manifests[1].lineOf(['data', 'last'])], [10, 11]);
    });

    it('names the line and the cause of each failure, and never a value', async () => {
      const all = Object.entries({
        ...failures,
        '<%= pasword %>': /:2 .*"pasword" is not defined/,
        '<%\n\nmissing %>': /:4 .*"missing" is not defined/,
        '<%= password': /:2 .*has no "%>"/,
        'b: <%= password %>: c': /:2 .*invalid YAML/,
        [call('absent')]: /:2 .*partial "absent" was not found.*partials/,
        [call('typo')]: /^partials\/typo.yaml.\w+:2 .*"typo" is not defined/,
        [call('invalid')]: /^partials\/invalid.yaml.\w+:3 .*invalid YAML/,
        [call('endless')]: /^partials\/endless.yaml.\w+:1 .*call itself/,
      });
      const files = {
        ...Object.fromEntries(all.map(([code], index) => [`${100 + index}.yaml`, `a: ${MARKER}\n${code}\n`])),
        'partials/typo.yaml': `a: ${MARKER}\nb: <%= typo %>\n`,
        'partials/invalid.yaml': '\na: 1\nb: <%= password %>: c\n',
        'partials/endless.yaml': call('endless'),
        'z.yaml': configMapYaml('sound'),
      };
      const { problems, names } = await read(files, { bindings: { password: MARKER } });
      assert.equal(problems.length, all.length, problems.join('\n'));
      for (const [index, [, expected]] of all.entries()) {
        const own = problems.filter((line) =>
          expected.source.startsWith('^') ? expected.test(line) : line.startsWith(`${100 + index}.`),
        );
        assertLines(own, expected);
      }
      assert.deepEqual(names, ['sound']);
    });
  });
}
