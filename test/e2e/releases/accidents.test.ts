import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { errorsOf, releaseBox, settings, warningsOf } from './support.js';

describe('a deploy that would write over another set', () => {
  it('is told to pass the --inventory that it forgot, and not to adopt', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1), '--inventory=shop'));
    const run = exits(1, await box.deploy(settings(2)));
    assert.match(errorsOf(run), /Pass --inventory shop/);
    assert.doesNotMatch(run.stderr, /--adopt/);
    assert.equal(await box.version(), '1');
  });

  for (const flags of [[], ['--inventory=shop']]) {
    it(`is refused without --adopt if its overlay names the namespace of another release ${flags}`, async () => {
      const [staging, preview] = await Promise.all([releaseBox(), releaseBox()]);
      const overlay = (version) => settings(version, { namespace: staging.namespace });
      exits(0, await staging.deploy(overlay(1), ...flags));

      const refused = exits(1, await preview.deploy(overlay(2), '--inventory=shop'));
      assert.match(errorsOf(refused), new RegExp(`belongs to .* of the namespace "${staging.namespace}".*--adopt`));
      assert.equal(await staging.version(), '1');

      const adopted = exits(0, await preview.deploy(overlay(2), '--inventory=shop', '--adopt'));
      assert.match(
        warningsOf(adopted).join(),
        new RegExp(`Nothing .* goes to the target namespace "${preview.namespace}"`),
      );
      assert.equal(await staging.version(), '2');
    });
  }
});
