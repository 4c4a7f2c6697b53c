import assert from 'node:assert/strict';
import { settingsOf } from '../../src/options/settings.js';

const target = { namespace: 'shop', context: 'production' };

describe('settings', () => {
  it('fill in the default of each option that is absent or undefined', () => {
    assert.deepEqual(settingsOf('deploy', { ...target, prune: undefined }), {
      ...target,
      scope: { namespace: 'shop', inventory: undefined, selector: {} },
      globalTimeoutMs: 300_000,
      failureGraceMs: 30_000,
      settleMs: 3000,
      tasks: true,
      requireVerified: false,
      restartOnConfigChange: false,
      verifyResult: true,
      rollbackOnFailure: false,
      prune: true,
      pruneEarly: false,
      pruneData: false,
      allowMassPrune: false,
      protectedNamespaces: ['default', 'kube-system', 'kube-public'],
      adopt: false,
      createNamespace: false,
      history: 10,
      serverSide: false,
      serverValidation: true,
      engine: 'native',
      canaryForMs: 60_000,
      concurrency: 32,
      lock: 'auto',
      lockTimeoutMs: 600_000,
    });
  });

  const accepted = [
    ['deploy', { globalTimeoutMs: 1, failureGraceMs: 0, settleMs: 0, lockTimeoutMs: 0 }],
    ['deploy', { namespace: 'default', prune: false }],
    ['deploy', { inventory: 'shop.web', concurrency: 1 }],
    ['watch', { namespace: 'default' }],
    ['global-deploy', { namespace: '', selector: 'app=shop' }],
    ['service apply', { context: '', scaleMin: 0 }],
  ];
  for (const [command, options] of accepted) {
    it(`accept ${command} with ${JSON.stringify(options)}`, () => {
      const settings = settingsOf(command, { ...target, ...options });
      assert.deepEqual({ ...settings, ...options }, settings);
    });
  }

  const refused = [
    ['deploy', { namespace: 'Shop' }, /"Shop" .*namespace/],
    ['deploy', { namespace: undefined }, /"" .*namespace/],
    ['service apply', { namespace: 'a.b' }, /"a.b" .*namespace/],
    ['restart', { context: '' }, /context is empty/],
    ['deploy', { inventory: 'a_b' }, /--inventory "a_b"/],
    ['deploy', { fieldManager: '' }, /--field-manager is empty/],
    ['deploy', { engine: 'helm' }, /--engine .* native or kubectl/],
    ['deploy', { lock: '' }, /--lock .* auto, required or off/],
    ['deploy', { concurrency: 1.5 }, /--concurrency .* 1 or more/],
    ['watch', { concurrency: 0 }, /--concurrency .* 1 or more/],
    ['run', { globalTimeoutMs: 0 }, /--global-timeout .* one second/],
    ['service apply', { globalTimeoutMs: 0 }, /--wait-timeout .* one second/],
    ['deploy', { settleMs: -1 }, /settleMs .* milliseconds/],
    ['deploy', { failureGraceMs: Number.NaN }, /failureGraceMs .* milliseconds/],
    ['deploy', { lockTimeoutMs: 2 ** 31 }, /lockTimeoutMs .* milliseconds/],
    ['global-deploy', { namespace: '' }, /needs --selector/],
    ['diff', { namespace: 'kube-system' }, /protected from pruning/],
    ['deploy', { selectorAsFilter: true }, /--selector-as-filter needs --selector/],
    ['deploy', { rollbackOnFailure: true, pruneEarly: true }, /--rollback-on-failure .*--prune-early/],
    ['deploy', { requireVerified: true, verifyResult: false }, /--require-verified .*--no-verify-result/],
  ];
  for (const [command, options, message] of refused) {
    it(`refuse ${command} with one error that matches ${message}`, () => {
      assert.throws(
        () => settingsOf(command, { ...target, ...options }),
        ({ problems }) => problems.length === 1 && message.test(problems[0].message),
      );
    });
  }
});
