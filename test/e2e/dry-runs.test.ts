import assert from 'node:assert/strict';
import { customKind } from '../support/custom-kind.js';
import { exits } from '../support/davit.js';
import { service } from '../support/objects.js';
import { enforce } from '../support/policy.js';
import { sandbox } from '../support/sandbox.js';

const listening = (port, spec = {}) =>
  service('web', { selector: undefined, ports: [{ name: 'http', port }], ...spec });
const portIn = async (box) => (await box.get('service/web')).spec.ports[0].port;

describe('an admission policy', () => {
  it('that denies dry runs is passed with --no-dry-run, which the error names', async () => {
    const box = await sandbox();
    await enforce(box, '!request.dryRun', { denied: listening(80) });
    assert.match(exits(1, await box.deploy(listening(80))).stderr, /pass --no-dry-run/);
    assert.deepEqual(await box.names('services'), []);

    exits(0, await box.deploy(listening(80), '--no-dry-run'));
    exits(0, await box.deploy(listening(81), '--no-dry-run', '--server-side'));
    exits(0, await box.deploy(listening(82), '--no-dry-run', '--recreate', 'Service/web'));
    assert.equal(await portIn(box), 82);
  });

  it('whose parameters the same deploy changes is left to the real write', async () => {
    // The API server stops watching a built-in kind of parameters once any policy that used it is deleted.
    const [box, { widget }] = await Promise.all([sandbox(), customKind()]);
    const limit = (max) => widget('limits', { max });
    await box.apply(limit(100));
    await enforce(box, 'object.spec.ports[0].port <= params.spec.max', { params: limit(100), denied: listening(500) });
    exits(1, await box.deploy([limit(100), listening(500)]));
    exits(0, await box.deploy([limit(500), listening(500)]));
    exits(0, await box.deploy([limit(900), listening(900)], '--server-side'));
    assert.equal(await portIn(box), 900);
  });
});

describe('--recreate', () => {
  for (const flags of [[], ['--server-side']]) {
    it(`changes an immutable field once, where a deploy without it names the flag ${flags}`, async () => {
      const box = await sandbox();
      const headless = listening(80, { clusterIP: 'None' });
      exits(0, await box.deploy(listening(80), ...flags));
      assert.match(exits(1, await box.deploy(headless, ...flags)).stderr, /--recreate Service\/web/);
      assert.equal(
        exits(0, await box.deploy(headless, '--recreate', 'Service/web', ...flags)).resource('Service/web').action,
        'replaced',
      );
      assert.equal(exits(0, await box.deploy(headless, ...flags)).resource('Service/web').action, 'unchanged');
    });
  }
});
