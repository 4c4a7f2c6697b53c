import assert from 'node:assert/strict';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clearPlanFile, readPlanFile, writePlanFile } from '../../src/commands/review/plan-file.js';
import { tempDir } from '../support/cleanup.js';

const key = { anchor: { kind: 'Namespace', namespace: '', name: 'shop' }, salt: 'a', cluster: 'b' };
const planFor = (target) => ({
  target,
  context: 'c',
  namespace: 'shop',
  flags: {},
  key,
  objects: [],
  deletions: [],
  unlisted: [],
});

async function saved(...targets) {
  const dir = await tempDir();
  const file = join(dir, 'plan.json');
  await writePlanFile(file, targets.map(planFor));
  return { dir, file };
}

describe('a plan file', () => {
  it('serves some of its targets, also after an editor has saved it again', async () => {
    const { dir, file } = await saved('eu', 'us');
    assert.deepEqual(readdirSync(dir), ['plan.json']);
    const indented = JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), null, 2);
    writeFileSync(file, `\uFEFF${indented.replaceAll('\n', '\r\n')}`, 'utf16le');
    assert.deepEqual((await readPlanFile(file, ['us'])).get('us'), { file, fingerprint: planFor('us') });
  });

  for (const [has, wanted, error] of [
    [['eu'], ['eu', 'us'], /has no plan for "us", only for "eu"/],
    [['eu'], [undefined], /has plans for the targets "eu"\. Choose among them with --target/],
    [[undefined], ['eu'], /was saved without --target/],
  ]) {
    it(`for [${has}] is refused for [${wanted}]`, async () =>
      assert.rejects(readPlanFile((await saved(...has)).file, wanted), error));
  }

  it('is refused if it is missing, too large, or not named', async () => {
    const { dir, file } = await saved('eu');
    truncateSync(file, 65 * 2 ** 20);
    await assert.rejects(readPlanFile(file, ['eu']), /larger than a plan file can be/);
    await assert.rejects(readPlanFile(join(dir, 'other.json'), ['eu']), /other\.json {2}no such file/);
    await assert.rejects(readPlanFile('', ['eu']), /--plan needs the path of a file/);
  });

  it('replaces only an earlier plan or an empty file', async () => {
    const dir = await tempDir({ 'cut.json': '{"kind":"davit-plan","ver', empty: '', 'web.json': '{"kind":"Pod"}' });
    for (const name of ['cut.json', 'empty', 'new.json']) await clearPlanFile(join(dir, name));
    for (const name of ['web.json', '.']) await assert.rejects(clearPlanFile(join(dir, name)), /is not a plan file/);
    await assert.rejects(clearPlanFile(join(dir, 'missing/plan.json')), /no such file or directory/);
    assert.deepEqual(readdirSync(dir), ['web.json']);
  });
});
