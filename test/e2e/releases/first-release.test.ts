import assert from 'node:assert/strict';
import { execa } from 'execa';
import { buildRelease } from '../../support/build-release.js';
import { exits } from '../../support/davit.js';
import { configMap, secret } from '../../support/objects.js';
import { toYaml } from '../../support/sandbox.js';
import { outline, releaseBox, settings } from './support.js';

const COMMIT = '60f607a';

describe('the real 0.1.0, which knows no history', () => {
  let bin;
  before(async function () {
    bin = await buildRelease(COMMIT);
    if (bin) return;
    console.log(`    Skipped, because this clone does not have the commit ${COMMIT}.`);
    this.skip();
  });

  for (const flags of [[], ['--inventory=shop']]) {
    it(`takes turns with this version, and leaves its records alone ${flags}`, async () => {
      const box = await releaseBox();
      const release = (version) => [
        settings(version),
        secret('database', { password: `password-${version}` }),
        configMap(`only-${version}`),
      ];
      async function deployOld(version) {
        const args = [bin, 'deploy', box.namespace, box.context, '-f', '-', '--output', 'json', ...flags];
        const run = exits(0, await execa(process.execPath, args, { input: toYaml(release(version)), reject: false }));
        assert.doesNotMatch(run.stdout, /davit-history|"warning"/);
        assert.equal(await box.version(), `${version}`);
      }

      await deployOld(1);
      assert.deepEqual(await box.records(), []);
      assert.equal(exits(0, await box.deploy(release(1), ...flags)).result.revision, 1);
      const records = await box.records();

      await deployOld(2);
      assert.deepEqual(await box.records(), records);
      assert.equal(await box.get('configmap/only-1'), undefined);

      exits(0, await box.run('rollback', '--to=1'));
      assert.deepEqual([await box.version(), await box.get('configmap/only-2')], ['1', undefined]);
      assert.deepEqual(outline(await box.releases()), ['1 success', '2 success']);
    });
  }
});
