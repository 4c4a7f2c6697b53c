import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { openApi, pathOf } from '../support/api.js';
import { exits } from '../support/davit.js';
import { secret } from '../support/objects.js';
import { actionsOf } from '../support/outcomes.js';
import { faultProxy, inTurn } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';

const listsSecretsInFull = ({ method, path, headers }) =>
  method === 'GET' && path.endsWith('/secrets') && !headers.accept.includes('PartialObjectMetadata');

describe("a deploy among others' large Secrets", () => {
  it('reads a few of its own by name, and gives up the list of many, even after that was cut off', async () => {
    const box = await sandbox();
    const request = await openApi();
    const release = randomBytes(250_000).toString('hex');
    for (let i = 0; i < 6; i++)
      await request('POST', pathOf(box.namespace, 'secrets'), secret(`other-${i}`, { release }));
    const own = Array.from({ length: 10 }, (_, i) => secret(`own-${i}`, { token: `token-${i}` }));
    const proxy = await faultProxy({ decide: inTurn(listsSecretsInFull, { endAfter: 200_000 }) });
    const deploy = async (objects) => exits(0, await box.start('deploy', objects, [], { env: proxy.env }).done);

    await deploy(own.slice(0, 2));
    assert.deepEqual(proxy.requests.splice(0).filter(listsSecretsInFull), []);

    const actions = actionsOf(await deploy(own.slice(1)));
    assert.deepEqual(
      [0, 1, 9].map((i) => actions[`Secret/own-${i}`]),
      ['pruned', 'unchanged', 'created'],
    );
    assert.equal(proxy.requests.filter(listsSecretsInFull).length, 2);
    assert.ok(proxy.requests.some(({ method, path }) => method === 'GET' && path.endsWith('/secrets/own-1')));
  });
});
