import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { openApi, pathOf } from '../../support/api.js';
import { customKind } from '../../support/custom-kind.js';
import { exits } from '../../support/davit.js';
import { configMap } from '../../support/objects.js';
import { toYaml } from '../../support/sandbox.js';
import { errorsOf, headersIn, outline, releaseBox, settings, warningsOf } from './support.js';

/** The Secret that holds the objects of a small release. */
async function bodyOf(box, revision) {
  const { body } = (await headersIn(box)).find((header) => header.revision === revision);
  return (await box.records('secrets')).find(({ metadata }) => metadata.name.includes(body.id));
}

describe('the stored objects of a release', () => {
  it('come back exactly from several Secrets, also an integer beyond 2^53', async () => {
    const [box, { widget, resource }] = await Promise.all([releaseBox(), customKind()]);
    const big = '9007199254740993';
    const noise = ['a', 'b', 'c'].map((name) => configMap(name, { noise: randomBytes(700_000).toString('base64') }));
    const counter = (value) => toYaml(widget('counter', { value: 'VALUE' })).replace('VALUE', value);
    exits(0, await box.deploy([noise, counter(big)], '--server-side'));
    assert.equal((await box.records('secrets')).length, 3);
    exits(0, await box.deploy([['a', 'b', 'c'].map((name) => configMap(name)), counter('1')], '--server-side'));

    exits(0, await box.run('rollback'));
    for (const { metadata, data } of noise) {
      const live = await box.get(`configmap/${metadata.name}`);
      assert(JSON.stringify(live.data) === JSON.stringify(data), `${metadata.name} differs`);
    }
    assert.equal(await box.kubectl('get', `${resource}/counter`, '--output=jsonpath={.spec.value}'), big);
  });

  it('are not deployed if a Secret is missing or corrupt, and the error names the releases that are left', async () => {
    const [box, request] = await Promise.all([releaseBox(), openApi()]);
    for (const version of [1, 2, 3, 4]) exits(0, await box.deploy(settings(version)));
    const [missing, corrupt] = await Promise.all([bodyOf(box, 3), bodyOf(box, 2)]);
    for (const { metadata } of [missing, corrupt])
      await request('DELETE', pathOf(box.namespace, `secret/${metadata.name}`));
    await request('POST', pathOf(box.namespace, 'secrets'), {
      ...corrupt,
      metadata: { ...corrupt.metadata, uid: undefined, resourceVersion: undefined },
      data: { body: Buffer.from(corrupt.data.body, 'base64').subarray(0, -12).toString('base64') },
    });

    assert.match(
      errorsOf(exits(1, await box.run('rollback'))),
      /release 3 cannot be read.*deleted.*--to .*1 \(success\)/,
    );
    const damaged = errorsOf(exits(1, await box.run('rollback', '--to=2')));
    assert.match(damaged, new RegExp(`Secret/${corrupt.metadata.name}, is damaged`));
    assert.equal(await box.version(), '4');
    assert.equal((await box.releases())[2].stored, false);

    exits(0, await box.run('rollback', '--to=1'));
    assert.equal(await box.version(), '1');
  });
});

describe('a damaged header', () => {
  it('is named, stops no deploy, and keeps its number', async () => {
    const box = await releaseBox();
    for (const version of [1, 2]) exits(0, await box.deploy(settings(version)));
    await box.kubectl('patch', 'configmap/davit-history-namespace', '--patch={"data":{"release-2":"{ not JSON"}}');

    const refused = exits(1, await box.run('rollback'));
    assert.match(errorsOf(refused), /release 2 is damaged.*--to .*1 \(success\)/);
    const next = exits(0, await box.deploy(settings(3)));
    assert.equal(next.result.revision, 3);
    assert.match(warningsOf(next).join(), /davit-history-namespace is damaged at release-2/);
    assert.deepEqual(outline(await box.releases()), ['1 success', '3 success']);
  });
});
