import assert from 'node:assert/strict';
import { account, rule } from '../../support/account.js';
import { openApi } from '../../support/api.js';
import { exits } from '../../support/davit.js';
import { configMap, secret } from '../../support/objects.js';
import { actionsOf } from '../../support/outcomes.js';
import { enforce } from '../../support/policy.js';
import { HISTORY_OF } from '../../support/records.js';
import { until } from '../../support/until.js';
import { errorsOf, headersIn, outline, releaseBox, settings, warningsOf } from './support.js';

/** Returns once the quota's controller has counted what the namespace holds. */
async function limit(box, resource, most) {
  const request = await openApi();
  const quotas = `/api/v1/namespaces/${box.namespace}/resourcequotas`;
  await request('POST', quotas, { metadata: { name: 'quota' }, spec: { hard: { [resource]: `${most}` } } });
  await until(async () => (await request('GET', `${quotas}/quota`)).status.used?.[resource]);
}

const password = (name) => secret(name, { password: `password-of-${name}` });

describe('a history that cannot be written', () => {
  it('costs a Role with no access to Secrets one warning, and the rollback', async () => {
    const box = await releaseBox();
    const { env } = await account(box, [
      rule('get list create update patch delete', 'configmaps'),
      rule('get create patch delete', 'leases', 'coordination.k8s.io'),
    ]);
    for (const version of [1, 2]) {
      const warnings = warningsOf(exits(0, await box.deployWith(env, settings(version), '--inventory=shop')));
      assert.equal(warnings.length, 1, warnings.join('\n'));
      assert.match(warnings[0], /rollback to it is impossible.*on secrets.*--history 0/);
    }
    assert.deepEqual(warningsOf(exits(0, await box.deployWith(env, settings(2), '--inventory=shop'))), []);
    assert.deepEqual(outline(await headersIn(box)), ['1 success', '2 success']);
    assert.match(errorsOf(exits(1, await box.runWith(env, 'rollback'))), /may not list Secrets/);
  });

  it('costs one warning if an admission policy denies the records', async () => {
    const box = await releaseBox();
    await enforce(box, `!has(object.metadata.labels) || !('${HISTORY_OF}' in object.metadata.labels)`, {
      resources: ['configmaps', 'secrets'],
      denied: configMap('probe', {}, { labels: { [HISTORY_OF]: 'probe' } }),
    });
    const run = exits(0, await box.deploy(settings(1)));
    assert.equal(warningsOf(run).length, 1, run.stderr);
    assert.match(warningsOf(run)[0], /not recorded.*ValidatingAdmissionPolicy.*--history 0/);
    assert.equal(run.result.revision, undefined);
    assert.equal(await box.version(), '1');
    assert.deepEqual(await box.records(), []);
  });
});

describe('the history under a quota', () => {
  it('gives up its Secrets when the application needs their room', async () => {
    const box = await releaseBox();
    for (const version of [1, 2, 3]) exits(0, await box.deploy(settings(version)));
    await limit(box, 'secrets', 3);
    const next = [settings(4), password('a'), password('b')];

    exits(0, await box.start('diff', next).done);
    assert.equal((await box.records('secrets')).length, 3);
    const run = exits(0, await box.deploy(next));
    assert.match(warningsOf(run).join('\n'), /quota .* is full, so davit has deleted/);
    assert.deepEqual(await box.names('secrets'), ['a', 'b']);
    assert.equal((await headersIn(box)).at(-1).status, 'success');
  });

  it('gives up its ConfigMap when the application needs that room, and does not take it back', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1)));
    await until(() => box.get('configmap/kube-root-ca.crt'));
    await limit(box, 'configmaps', 3);
    const next = [settings(2), configMap('extra')];

    exits(0, await box.start('diff', next).done);
    assert.equal((await box.records('configmaps')).length, 1);
    assert.equal(actionsOf(exits(0, await box.deploy(next)))['ConfigMap/extra'], 'created');
    assert.deepEqual(await box.records('configmaps'), []);
    assert.equal(warningsOf(exits(0, await box.deploy([settings(3), configMap('extra')]))).length, 1);
    assert.equal(await box.version(), '3');
  });

  it('is left alone if the application would not fit without it either', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy([settings(1), password('a')]));
    await limit(box, 'secrets', 1);
    const run = exits(1, await box.deploy([settings(2), password('a'), password('b')]));
    assert.match(run.stderr, /exceeded quota/);
    assert.equal(await box.version(), '1');
    assert.equal((await box.records()).length, 2);
  });
});
