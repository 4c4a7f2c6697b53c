import assert from 'node:assert/strict';
import * as library from '../../src/index.js';
import { tempDir } from '../support/cleanup.js';
import { configMap } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';

async function optionsFor(manifests) {
  const box = await sandbox();
  return [
    box,
    { namespace: box.namespace, context: box.context, filenames: [await tempDir({ 'set.yaml': toYaml(manifests) })] },
  ];
}

describe('the library', () => {
  it('exports no more than it promises', () => {
    assert.deepEqual(Object.keys(library), ['deleteSet', 'deploy', 'diff', 'history', 'rollback', 'status', 'watch']);
  });

  it('deploys, sends its events in order, and resolves with the last', async () => {
    const [, options] = await optionsFor(configMap('settings'));
    const events = [];
    const result = await library.deploy({
      ...options,
      onEvent: (event) => event.type === 'notice' || events.push(event),
    });
    assert.deepEqual(
      events.map(({ type }) => type),
      ['start', 'phase', 'phase', 'plan', 'phase', 'action', 'verdict', 'phase', 'result'],
    );
    assert.deepEqual(events.at(-1), result);
    assert.deepEqual([result.schemaVersion, result.status, result.errors], [1, 'success', []]);
    assert.equal((await library.diff(options)).resources[0].action, 'unchanged');
    assert.equal((await library.watch(options)).resources[0].verdict, 'ready');
  });

  it('resolves with the problem of a bad option, and writes nothing once its signal has fired', async () => {
    const [box, options] = await optionsFor(configMap('settings'));
    const refused = await library.deploy({ ...options, concurrency: 0 });
    assert.equal(refused.status, 'failure');
    assert.match(refused.errors[0].message, /concurrency/);
    assert.equal((await library.deploy({ ...options, signal: AbortSignal.abort() })).status, 'interrupted');
    assert.equal(await box.get('configmap/settings'), undefined);
  });

  it('refuses options that a compiler would have, and writes nothing', async () => {
    const [box, options] = await optionsFor(configMap('settings'));
    const { errors } = await library.deploy({ ...options, dryRun: true, prune: 'false', signal: null });
    assert.deepEqual(
      errors.map(({ message }) => message.split('.')[0]),
      [
        'Unknown option "dryRun"',
        'The option "prune" must be true or false',
        'The option "signal" must be an AbortSignal',
      ],
    );
    assert.equal((await library.deploy()).status, 'failure');
    assert.equal(await box.get('configmap/settings'), undefined);
  });

  it('lists, inspects, rolls back and deletes releases', async () => {
    const { namespace, context, get } = await sandbox();
    const target = { namespace, context };
    for (const key of ['one', 'two']) await library.deploy({ ...target, manifests: [configMap('settings', { key })] });
    assert.deepEqual(
      (await library.history(target)).releases.map(({ revision }) => revision),
      [1, 2],
    );
    assert.equal((await library.rollback(target)).rollbackTo, 1);
    assert.equal((await library.status(target)).revision, 3);
    assert.equal((await library.deleteSet(target)).status, 'failure');
    assert.deepEqual((await get('configmap/settings')).data, { key: 'one' });
    assert.equal((await library.deleteSet({ ...target, yes: true })).status, 'success');
    assert.equal(await get('configmap/settings'), undefined);
  });

  it("checks each function's options against its own", async () => {
    const { namespace, context } = await sandbox();
    for (const [call, options, pattern] of [
      [library.history, { filenames: ['a'] }, /Unknown option "filenames"/],
      [library.status, { exitCode: true }, /Unknown option "exitCode"/],
      [library.rollback, { to: '1' }, /"to" must be a number/],
      [library.deleteSet, { yes: 'false' }, /"yes" must be true or false/],
      [library.deleteSet, { approved: [] }, /Unknown option "approved"/],
    ]) {
      assert.match((await call({ namespace, context, ...options })).errors[0].message, pattern);
    }
  });

  it('heeds an option that is inherited', async () => {
    const [box, options] = await optionsFor(configMap('settings'));
    await box.apply(configMap('old'));
    assert.equal((await library.deploy(Object.create({ ...options, prune: false }))).status, 'success');
    assert(await box.get('configmap/old'));
  });

  const throwing = () => assert.fail('from the listener');
  for (const [kind, onEvent] of [
    ['a listener', throwing],
    ['an async listener', async () => throwing()],
  ]) {
    it(`finishes the deploy before it rejects with what ${kind} threw`, async () => {
      const [box, options] = await optionsFor(configMap('settings'));
      await assert.rejects(library.deploy({ ...options, onEvent }), /from the listener/);
      assert(await box.get('configmap/settings'));
    });
  }
});
