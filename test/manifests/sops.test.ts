import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { chmod, readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { Readable } from 'node:stream';
import { parse } from 'yaml';
import { parseBindings } from '../../src/manifests/bindings.js';
import { parseSources, readManifests } from '../../src/manifests/read.js';
import { renderTemplates } from '../../src/manifests/render.js';
import { decryptIfSops } from '../../src/manifests/sops.js';
import { formatProblem } from '../../src/model/errors.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { configMap, secret } from '../support/objects.js';
import { sopsKey } from '../support/sops.js';
import { until } from '../support/until.js';
import { assertLines, configMapYaml, MARKER, readFiles, readText, sound } from './support.js';

const DB = `apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: ${MARKER}\n  user: shop\n`;
const DB_OBJECT = secret('db', { password: MARKER, user: 'shop' });
const DB_SECRETS = [
  { value: MARKER, key: 'password' },
  { value: 'shop', key: 'user' },
];

const lineWith = (text, part) => text.split('\n').findIndex((line) => line.includes(part)) + 1;
const problemsOf = (work) => work.then(assert.fail, ({ problems }) => problems.map(formatProblem));

describe('SOPS', () => {
  let env;
  let encrypt;
  /** DB with only its data encrypted. */
  let db;
  before(async function () {
    this.timeout(240_000);
    ({ env, encrypt } = await sopsKey());
    db = await encrypt(DB, { only: '^stringData$' });
  });
  const read = (files, options = {}) => readFiles(files, { env, ...options });

  /** An environment in which `sops` is this shell script. */
  async function fakeSops(script) {
    const dir = await tempDir({ sops: `#!/bin/sh\n${script}\n` });
    await chmod(join(dir, 'sops'), 0o755);
    return { dir, env: { PATH: `${dir}${delimiter}${process.env.PATH}` } };
  }

  describe('manifests', () => {
    it('decrypts YAML and JSON among plain files, in order, and ignores the configuration of sops', async () => {
      const input = await read({
        '.sops.yaml': 'creation_rules:\n  - age: age1x\n',
        'a.yaml': await encrypt(`# Comment\n${DB}---\n# Nothing\n---\n${configMapYaml('a')}---\n`),
        'b.yaml': configMapYaml('b'),
        'c.json': await encrypt(JSON.stringify(configMap('c', { token: 'a<b>é' })), { type: 'json' }),
      });
      assert.deepEqual(sound(input).names, ['db', 'a', 'b', 'c']);
      assert.deepEqual(input.notices, []);
      assert.deepEqual(input.objects[0], DB_OBJECT);
      assert.deepEqual(input.secrets, [...DB_SECRETS, { value: 'a<b>é', key: 'token' }]);
      const hidden = input.manifests.map(({ secrets }) => secrets?.isWhole);
      assert.deepEqual(hidden, [true, true, undefined, true]);
    });

    it('decrypts standard input, a text of the library, and a file as Windows saves it', async () => {
      const file = join(await tempDir({ db: Buffer.from(`\uFEFF${db.replaceAll('\n', '\r\n')}`, 'utf16le') }), 'db');
      const input = await readManifests({ env, filenames: ['-', file], stdin: Readable.from([db]), manifests: [db] });
      assert.deepEqual(
        sound(input).manifests.map(({ object }) => object),
        Array(3).fill(DB_OBJECT),
      );
    });

    it('keeps strings that look like other types', async () => {
      const values = ['yes', 'n', 'on', '1e3', '0o14', '0644', '1_000', '1:20', '', ' x ', 'a\r\nb\n\n', '<%= x %>'];
      const object = secret('odd', Object.fromEntries(values.map((value, index) => [`k${index}`, value])));
      const flow = `# In YAML\n${JSON.stringify(object)}`;
      assert.deepEqual(sound(await read({ 'a.yaml': await encrypt(flow) })).objects, [object]);
    });

    it('takes only the values that were encrypted for secrets, whatever comments a list has', async () => {
      const text = 'hosts:\n  # One\n  - first\n  - { pass: second, port: 80 }\nkind: fancy\nnone: null\n';
      const secretsOf = async (only) => (await decryptIfSops('a', await encrypt(text, { only }), { env })).secrets;
      assert.deepEqual(await secretsOf('^pass$'), [{ value: 'second', key: 'pass' }]);
      assert.deepEqual(
        (await secretsOf(undefined)).map(({ key, value }) => `${key}=${value}`),
        ['hosts=first', 'pass=second', 'port=80', 'kind=fancy'],
      );
    });

    it('reports a mistake at its line in the encrypted file', async () => {
      const pod = `apiVersion: v1\nkind: Pod\nmetadata: { name: p }\nspec:\n  containers:\n    - args:\n        - a\n        # Why\n        - 271828\n`;
      const text = await encrypt(`${DB}---\n${pod}`);
      const { problems } = await read({ 'a.yaml': text });
      assertLines(problems, new RegExp(`^a.yaml:${lineWith(text, 'type:int')}  Pod/p: .*args\\[1\\] must be a string`));
      assert.doesNotMatch(problems[0], /271828/);
    });

    it('prints the plaintext in render, and does not take it for a template', async () => {
      const stdin = Readable.from([await encrypt(`${DB}  tag: <%= x %>\n---\n`)]);
      const { output } = await renderTemplates({ env, filenames: ['-'], stdin });
      assert.deepEqual(sound(await readText(output)).objects, [
        secret('db', { ...DB_OBJECT.stringData, tag: '<%= x %>' }),
      ]);
    });
  });

  describe('failures', () => {
    it('tells a wrong key from a changed file, and reports every file', async () => {
      const { problems, names } = await read({
        'a.yaml': await (await sopsKey()).encrypt(DB),
        'b.yaml': db.replace('name: db', 'name: other'),
        'c.yaml': db.replace(/user: .*/, `user: ${MARKER}`),
        'd.yaml': db.replace('password:', 'moved:'),
        'e.yaml': db.replace(/ +lastmodified.*\n/, ''),
        'f.yaml': db.replace('kind:', '<<<<<<< HEAD\nkind:'),
      });
      assertLines(
        problems,
        /^a.yaml {2}none of your keys .*SOPS_AGE_KEY_FILE.*sops --decrypt/,
        /^b.yaml {2}this file was changed after SOPS encrypted it/,
        /^c.yaml {2}this file was changed/,
        /^d.yaml {2}this file was changed/,
        /^e.yaml {2}sops failed .*exit code 1\b/,
        /^f.yaml:\d /,
      );
      assert.deepEqual(names, []);
    });

    it('needs sops only for an encrypted file', async () => {
      const { problems, names } = await read(
        { 'a.yaml': db, 'b.yaml': configMapYaml('b') },
        { env: { PATH: await tempDir() } },
      );
      assertLines(problems, /^a.yaml .*needs sops on the PATH/);
      assert.deepEqual(names, ['b']);
    });

    it('passes on nothing that a failing sops prints', async () => {
      const fake = await fakeSops(`echo ${MARKER}; echo ${MARKER} >&2; exit 7`);
      assertLines((await read({ 'a.yaml': db }, { env: fake.env })).problems, /exit code 7/);
    });

    it('refuses files that were joined', async () => {
      const { problems } = await read({
        'a.yaml': `${configMapYaml('a')}---\n${db}`,
        'b.yaml': `${db}---\n${await encrypt(configMapYaml('b'))}`,
      });
      assertLines(problems, /^a.yaml:1 .*Pass each file on its own/, /^b.yaml:\d\d .*Pass each file on its own/);
    });

    it('gives sops only ciphertext in a private directory, and removes it when the run is aborted', async () => {
      const fake = await fakeSops(
        'cp "$2" "$0.copy"; ls -ld "$(dirname "$2")" > "$0.mode"; : > "$0.ready"; exec sleep 60',
      );
      const [temporary, { TMPDIR }] = [await tempDir(), process.env];
      process.env.TMPDIR = temporary;
      afterTest(() => (TMPDIR === undefined ? delete process.env.TMPDIR : Object.assign(process.env, { TMPDIR })));
      const abort = new AbortController();
      const reading = readManifests({ manifests: [db], env: fake.env, signal: abort.signal });
      await until(() => existsSync(join(fake.dir, 'sops.ready')));
      assert.equal((await readdir(temporary)).length, 1);
      abort.abort();
      await assert.rejects(reading, { name: 'AbortError' });
      assert.equal(await readFile(join(fake.dir, 'sops.copy'), 'utf8'), db);
      assert.match(await readFile(join(fake.dir, 'sops.mode'), 'utf8'), /^drwx------/);
      assert.deepEqual(await readdir(temporary), []);
    });
  });

  describe('ciphertext', () => {
    it('is refused from a template, a chart or an object', async () => {
      const { problems, names } = await read({ 'a.yaml.ejs': db }, { manifests: [parse(await encrypt(DB))] });
      assertLines(
        problems,
        /^a.yaml.ejs:8 {2}Secret\/db: .*still encrypted.*with -f/,
        /^manifests\[0\] {2}this is still/,
      );
      assert.deepEqual(names, []);
      const chart = await parseSources([{ file: 'shop/templates/db.yaml', text: db, isRendered: true }]);
      assertLines(chart.problems.map(formatProblem), /^shop\/templates\/db.yaml {2}Secret\/db: .*still encrypted/);
    });

    it('is refused without its sops block, also in base64', async () => {
      const data = { password: btoa(parse(db).stringData.password) };
      const { problems, names } = await read({
        'a.yaml': db.slice(0, db.indexOf('sops:')),
        'b.json': JSON.stringify({ ...secret('b', undefined), data }),
      });
      assertLines(problems, /^a.yaml:6 .*"sops" block .* is missing/, /^b.json:1 .*"sops" block .* is missing/);
      assert.deepEqual(names, []);
    });

    it('may be a whole file inside a ConfigMap', async () => {
      const object = configMap('files', { 'db.yaml': db, 'all.yaml': await encrypt(DB) });
      const input = await read({ 'a.json': JSON.stringify(object) }, { env: { PATH: '' } });
      assert.deepEqual(sound(input).objects, [object]);
    });

    it("stays encrypted in an operator's SopsSecret", async () => {
      const text = `apiVersion: example.com/v1\nkind: SopsSecret\nmetadata: { name: a }\nspec: { token: ${MARKER} }\n`;
      const usual = await encrypt(text, { only: '^spec$' });
      const input = await read({ 'a.yaml': usual, 'b.yaml': await encrypt(text) }, { manifests: [parse(usual)] });
      assertLines(input.problems, /^a.yaml:2 .*operator/, /^b.yaml:2 .*operator/, /^manifests\[0\] .*operator/);
      assert.deepEqual(input.names, []);
    });
  });

  describe('bindings', () => {
    it('are decrypted and merged, and their secrets reach the input', async () => {
      const dir = await tempDir({
        'a.yaml': await encrypt(`db: { password: ${MARKER}, host: old }\nn: 2\n`, { only: '^password$' }),
        'b.json': await encrypt('{"db": {"host": "db.internal"}}', { type: 'json' }),
      });
      const options = await parseBindings([`@${dir}/a.yaml`, `@${dir}/b.json`], { env });
      assert.deepEqual(options.bindings, { db: { password: MARKER, host: 'db.internal' }, n: 2 });

      const template = `${configMapYaml('a')}data: { url: "<%= db.password %>@<%= db.host %>" }`;
      const input = sound(await read({ 'a.yaml.ejs': template, 'b.yaml': configMapYaml('b') }, options));
      assert.deepEqual(input.secrets, [DB_SECRETS[0], { value: 'db.internal', key: 'host' }]);
      const hidden = input.manifests.map(({ secrets }) => secrets);
      assert.deepEqual(hidden, [{ values: input.secrets, isWhole: false }, undefined]);
    });

    it('are never used as ciphertext', async () => {
      const text = await encrypt(`a: b\npassword: ${MARKER}\n`, { only: '^password$' });
      const files = {
        'a.yaml': text.replace('a: b', 'a: c'),
        'b.yaml': text.slice(0, text.indexOf('sops:')),
        'c.yaml': await encrypt('a: 1\n---\nb: 2\n'),
      };
      const dir = await tempDir(files);
      const items = Object.keys(files).map((name) => `@${dir}/${name}`);
      assertLines(
        await problemsOf(parseBindings(items, { env })),
        /a.yaml {2}this file was changed/,
        /b.yaml:2 .*"sops" block/,
        /c.yaml:\d+ .*one document/,
      );
    });
  });
});
