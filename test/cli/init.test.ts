import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { readStarter } from '../../scripts/starter.js';
import { applicationName, configText, stagingContext } from '../../src/commands/init/config.js';
import { init } from '../../src/commands/init/init.js';
import { chooseTargets } from '../../src/commands/targets/choose.js';
import { parseConfigDocument, readConfigDocument } from '../../src/commands/targets/document.js';
import { tempDir } from '../support/cleanup.js';

const starter = readStarter();
const contexts = (current, server = 'https://example.com') => ({
  current,
  servers: new Map([[current, server]]),
  routes: new Map(),
});
const hostWith = (current) => ({ contexts: async () => contexts(current) });
const host = hostWith('dev');
const choose = (document, names, from = host) => chooseTargets(document, { command: 'deploy', names, flags: {} }, from);
const tree = (dir) => readdirSync(dir, { recursive: true }).sort();

describe('init', () => {
  it('writes the starter, and a davit.yaml whose production cannot be deployed by accident', async () => {
    const directory = join(await tempDir(), 'new', 'My Café');
    await init({ directory }, starter, host);
    assert.deepEqual(tree(join(directory, 'k8s')), tree('templates'));
    assert.equal(
      readFileSync(join(directory, 'k8s/web.yaml.ejs'), 'utf8'),
      readFileSync('templates/web.yaml.ejs', 'utf8'),
    );

    const read = () => readConfigDocument(join(directory, 'davit.yaml'));
    const [[{ context, namespace }]] = await choose(await read(), ['staging']);
    assert.deepEqual([context, namespace], ['dev', 'my-cafe-staging']);
    await assert.rejects(choose(await read(), undefined), /"production" has the context "CHANGE-ME"/);
  });

  it("points editors at the installed package's schema, or else at a copy", async () => {
    const installed = 'node_modules/davit/schema/davit.schema.json';
    for (const [files, expected] of [
      [{}, './.davit.schema.json'],
      [{ [installed]: starter.schema }, `./${installed}`],
    ]) {
      const directory = await tempDir(files);
      await init({ directory }, starter, host);
      const [first] = readFileSync(join(directory, 'davit.yaml'), 'utf8').split('\n');
      assert.equal(first, `# yaml-language-server: $schema=${expected}`);
      assert.equal(readFileSync(join(directory, expected), 'utf8'), readFileSync('schema/davit.schema.json', 'utf8'));
    }
  });

  it('names all that is in the way, and writes nothing', async () => {
    const directory = await tempDir({ 'k8s/own.yaml': 'mine' });
    await symlink('nowhere', join(directory, 'davit.yaml'));
    await assert.rejects(init({ directory }, starter, host), /davit\.yaml {2}this exists.*\n.*k8s {2}this exists/);
    assert.deepEqual(tree(directory), ['davit.yaml', 'k8s', 'k8s/own.yaml']);
  });

  it('removes what it wrote if a later write fails', async () => {
    const directory = await tempDir({ 'own.txt': 'mine' });
    const templates = { ...starter.templates, ['x'.repeat(300)]: '' };
    await assert.rejects(init({ directory }, { ...starter, templates }, host), /cannot write here \(ENAMETOOLONG\)/);
    assert.deepEqual(tree(directory), ['own.txt']);
  });

  it('refuses a file as the directory, and a context that does not exist', async () => {
    const directory = await tempDir({ file: '' });
    await assert.rejects(init({ directory: join(directory, 'file') }, starter, host), /cannot write here/);
    await assert.rejects(init({ directory, context: 'devv' }, starter, host), /no context "devv". Did you mean "dev"/);
    assert.deepEqual(tree(directory), ['file']);
  });

  it('gives staging the current context, unless it looks like production or was asked for', () => {
    for (const name of ['kind-kind', 'minikube', 'nonprod', 'pre-prod', 'products-dev', 'delivery'])
      assert.equal(stagingContext(contexts(name)).context, name);
    for (const name of [
      'prod',
      'Production',
      'gke_acme_eu_prod1',
      'arn:aws:eks:eu:1:cluster/shopprod',
      'eu-prd',
      'live',
    ]) {
      assert.match(stagingContext(contexts(name)).reason, /looks like production/);
      assert.equal(stagingContext(contexts(name), name).context, name);
    }
    assert.match(stagingContext(contexts('main', 'https://api.prod.example.com')).reason, /looks like production/);
    assert.match(stagingContext({ servers: new Map() }).reason, /no current context/);
    assert.equal(stagingContext(contexts('dev', 'https://me:hunter2@example.com')).server, 'https://example.com');
  });

  it('makes a valid file from any directory and any context', async () => {
    const text = fc.oneof(
      fc.string({ unit: 'grapheme', minLength: 1, maxLength: 80, size: 'max' }),
      fc.string({ minLength: 1, maxLength: 120, size: 'max' }),
      fc.constantFrom(
        'no',
        'null',
        '2024',
        '1e3',
        '0x1f',
        '0o7',
        '2024-01-01',
        'a: b',
        '# c',
        'a\nb',
        `${'a'.repeat(51)}-b`,
      ),
    );
    const property = fc.asyncProperty(text, text, async (directory, context) => {
      const name = applicationName(directory);
      const document = parseConfigDocument('davit.yaml', await configText(name, context, 'schema'));
      const [[target]] = await choose(document, ['staging'], hostWith(context));
      assert.deepEqual([target.context, target.namespace], [context, `${name}-staging`]);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
