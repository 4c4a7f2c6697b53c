import assert from 'node:assert/strict';
import { symlink, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { configMap } from '../support/objects.js';
import { assertLines, readDir, readFiles, sound, configMapYaml as yaml } from './support.js';

describe('finding files', () => {
  const TREE = {
    'b c.yml': yaml('b'),
    'a.yaml': yaml('a'),
    'c.json': JSON.stringify(configMap('c')),
    'README.md': yaml('example'),
    'notes.txt': 'nothing',
    '._a.yaml': '\0\0\0',
    'partials/p.yaml.ejs': yaml('partial'),
    'sub/deep/d.yaml': yaml('d'),
  };

  it("takes a directory's manifests by name, and mentions a subdirectory that has more", async () => {
    const { names, notices } = sound(await readFiles(TREE));
    assert.deepEqual(names, ['a', 'b', 'c']);
    assertLines(notices, /^sub .*only with -R/);
  });

  it('descends when asked, but not into partials', async () => {
    const { names, notices } = sound(await readFiles(TREE, { recursive: true }));
    assert.deepEqual(names, ['a', 'b', 'c', 'd']);
    assert.deepEqual(notices, []);
  });

  it('mentions a manifest that its name keeps out, unless it is also named', async () => {
    const files = { 'a.yaml.bak': yaml('a'), 'B.YAML': Buffer.from(`\uFEFF${yaml('b')}`, 'utf16le'), c: yaml('c') };
    const { names, notices } = sound(await readFiles(files, { filenames: ['.', 'c'] }));
    assert.deepEqual(names, ['c']);
    assertLines(notices, /^B.YAML .*not read/, /^a.yaml.bak .*not read/);
  });

  it('follows links, reads each file once and survives a loop', async () => {
    const dir = await tempDir({ 'app/a.yaml': yaml('a'), 'common/b.yaml': yaml('b') });
    await symlink('a.yaml', join(dir, 'app/again.yaml'));
    await symlink('../common', join(dir, 'app/common'));
    await symlink('.', join(dir, 'app/loop'));
    const { names } = sound(await readDir(dir, { filenames: ['app', 'app/a.yaml', 'common'], recursive: true }));
    assert.deepEqual(names, ['a', 'b']);
  });

  it('reports a missing file, a dangling link and a kustomization together', async () => {
    const dir = await tempDir({ 'a.yaml': yaml('a'), 'kustomization.yaml': 'resources: [a.yaml]' });
    await symlink('gone.yaml', join(dir, 'b.yaml'));
    const { problems, names } = await readDir(dir, { filenames: ['.', 'typo'] });
    assertLines(problems, /^b.yaml .*no such file/, /^kustomization.yaml .*-k/, /^typo .*no such file/);
    assert.deepEqual(names, ['a']);
  });

  it('refuses a file past the size limit', async () => {
    const dir = await tempDir({ 'huge.yaml': '' });
    await truncate(join(dir, 'huge.yaml'), 257 << 20);
    assertLines((await readDir(dir)).problems, /^huge.yaml .*limit of 256 MB/);
  });
});
