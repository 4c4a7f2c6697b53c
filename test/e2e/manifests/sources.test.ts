import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { assertLines, MARKER, readDir, sound, configMapYaml as yaml } from '../../manifests/support.js';
import { tempDir } from '../../support/cleanup.js';

describe('named pipes', () => {
  it('reads a pipe, as from <(command)', async () => {
    const dir = await tempDir();
    await execa('mkfifo', [join(dir, 'pipe')]);
    const [input] = await Promise.all([readDir(dir, { filenames: ['pipe'] }), writeFile(join(dir, 'pipe'), yaml('a'))]);
    assert.deepEqual(sound(input).names, ['a']);
  });
});

describe('kustomize', () => {
  async function build(kustomization, options) {
    const dir = await tempDir({ 'app/kustomization.yaml': kustomization, 'app/a.yaml': yaml('a') });
    return readDir(dir, { filenames: [], kustomize: [join(dir, 'app')], ...options });
  }

  it('reads what kubectl builds, and passes on its warnings', async () => {
    const { objects, notices } = sound(await build('bases: [a.yaml]\nnamePrefix: x-\nlabels: [{pairs: {a: b}}]'));
    assert.deepEqual(objects[0].metadata, { name: 'x-a', labels: { a: 'b' } });
    assertLines(notices, /bases.*deprecated/);
  });

  it('adds several up, and names one that builds nothing', async () => {
    const dir = await tempDir({
      'a/kustomization.yaml': 'resources: [a.yaml]',
      'a/a.yaml': yaml('a'),
      'b/kustomization.yaml': 'resources: [b.yaml]',
      'b/b.yaml': yaml('b'),
      'none/kustomization.yaml': 'resources: []',
    });
    const kustomize = ['a', 'b', 'none'].map((name) => join(dir, name));
    const { names, blank } = sound(await readDir(dir, { filenames: [], kustomize }));
    assert.deepEqual([names, blank], [['a', 'b'], [kustomize[2]]]);
  });

  const failures = [
    ['resources: [gone.yaml]', /gone.yaml does not exist/],
    ['resorces: [a.yaml]', /unknown field "resorces"/],
    ['resources: [a.yaml, a.yaml]', /ConfigMap.*a.* is defined twice/],
    [`secretGenerator: [{name: s, literals: [${MARKER}]}]`, /not of the form key=value/],
    [`resources: [a.yaml]\npatches: [{patch: ${MARKER}}]`, /kustomize failed\. Run "kubectl kustomize/],
  ];
  for (const [kustomization, expected] of failures) {
    it(`explains the failure of ${JSON.stringify(kustomization)} without quoting values`, async () => {
      assertLines((await build(kustomization)).problems, expected);
    });
  }

  it('says so when kubectl or the kustomization is missing', async () => {
    const empty = await tempDir();
    assertLines((await build('resources: [a.yaml]', { env: { PATH: empty } })).problems, /needs kubectl/);
    assertLines((await build('', { kustomize: [empty] })).problems, /directory with a kustomization.yaml/);
  });
});
