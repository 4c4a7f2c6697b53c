import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { TYPES } from '../../../src/model/resource-type.js';
import { inTurn } from '../../support/proxy.js';
import { until } from '../../support/until.js';
import { failureOf, namesOf, proxied, scratch } from './support.js';

const any = () => true;

describe('faults', () => {
  it("gives the server's message when a write meets a 500", async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied();
    proxy.decide = () => ({ status: 500, message: 'failed calling webhook "policy"' });
    const expected = { name: 'LostAnswerError', message: 'failed calling webhook "policy"' };
    await assert.rejects(cluster.create(TYPES.configMap, map('a')), expected);
  });

  it('repeats a write that was certainly not processed, as late as the server asks', async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied();
    proxy.decide = inTurn(any, { refuse: true }, { status: 429, retryAfter: 1 });
    const began = performance.now();
    await cluster.create(TYPES.configMap, map('a'));
    assert(performance.now() - began >= 1000);
    assert.deepEqual(
      proxy.requests.map(({ status }) => status),
      [undefined, undefined, 201],
    );
  });

  it('repeats a dry run, and a delete whose answer was lost', async () => {
    const { admin, map, at } = await scratch();
    const { proxy, cluster } = await proxied();
    proxy.decide = inTurn(any, { lose: true }, { status: 500 });
    await cluster.create(TYPES.configMap, map('a'), { dryRun: true });

    for (const finalizers of [[], ['example.com/hold']]) {
      const object = map('a');
      const { metadata } = await admin.create(TYPES.configMap, {
        ...object,
        metadata: { ...object.metadata, finalizers },
      });
      proxy.decide = inTurn(any, { lose: true });
      await cluster.delete(TYPES.configMap, at('a'), { uid: metadata.uid, resourceVersion: metadata.resourceVersion });
    }
    await admin.patch(TYPES.configMap, at('a'), 'merge', { metadata: { finalizers: null } });
    assert.equal(await admin.get(TYPES.configMap, at('a')), undefined);
  });

  it('gives up on a request that a ready server keeps failing, but not while the server is unready', async () => {
    const [broken, restarting] = await Promise.all([proxied(), proxied()]);
    broken.proxy.decide = ({ path }) => (path === '/version' ? { status: 503 } : { status: 200, body: 'ok' });
    restarting.proxy.decide = inTurn(any, ...Array(10).fill({ status: 503 }));
    await Promise.all([
      assert.rejects(broken.cluster.query('/version'), { name: 'ApiError', status: 503 }),
      restarting.cluster.query('/version'),
    ]);
  });

  it('does not believe a 403 from a server that has just come back and is not ready', async () => {
    const { proxy, cluster } = await proxied();
    proxy.decide = inTurn(any, { status: 403 }, { status: 500 }, { status: 403 });
    await Promise.all([proxy.away(until(() => cluster.notices.length > 2)), cluster.query('/version')]);
    assert.equal(proxy.decide.left(), 0);
  });

  it('says that contact was lost when the server stays away', async () => {
    const { proxy, cluster } = await proxied({}, { timing: { outageMs: 300 } });
    const failure = failureOf(setTimeout(0).then(() => cluster.query('/version')));
    await proxy.away(failure);
    assert.match(
      (await failure).message,
      /^Lost contact with the cluster of context ".+" at https:\/\/127\.0\.0\.1:\d+: /,
    );
  });

  it('notices a dead connection by its pings', async () => {
    const { proxy, cluster } = await proxied({}, { timing: { pingMs: 200, readMs: 600_000 } });
    proxy.freeze();
    await cluster.query('/version');
    assert.match(cluster.notices[0].message, /stopped responding to pings/);
  });

  it('moves to a new connection when told to, and loses no write', async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied({}, { concurrency: 8 });
    proxy.decide = () => void (proxy.requests.length % 10 === 0 && proxy.goAway());
    await Promise.all(Array.from({ length: 60 }, (_, i) => cluster.create(TYPES.configMap, map(`m${i}`))));
    assert.equal(proxy.requests.length, 60);
    assert(proxy.connections() > 1);
  });

  it("keeps within the server's limit on streams, and still finds room for an urgent write", async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied({ maxStreams: 2 }, { timing: { readMs: 600_000, urgentMs: 600_000 } });
    proxy.decide = ({ write }) => (write ? undefined : { silent: true });
    for (let i = 0; i < 10; i++) cluster.query('/version').catch(() => {});
    await until(() => proxy.requests.length === 6);
    await cluster.create(TYPES.configMap, map('lease'), { urgent: true });
    assert.equal(proxy.requests.length, 7);
  });

  it('never takes an answer that is no list for an empty list', async () => {
    const { proxy, cluster } = await proxied();
    proxy.decide = () => ({ status: 200, body: '{"message":"Please log in"}' });
    await assert.rejects(cluster.list(TYPES.configMap, 'default'), /not a list of configmaps/);
  });

  it('bounds the writes in flight, lets an urgent one pass, and never sends one that was called off', async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied({}, { concurrency: 2, timing: { urgentMs: 600_000 } });
    const stop = new AbortController();
    proxy.decide = ({ body }) => (body.includes('"urgent"') ? undefined : { silent: true });
    const writes = [...'abcd'].map((name) =>
      failureOf(cluster.create(TYPES.configMap, map(name), { signal: stop.signal })),
    );
    await until(() => proxy.requests.length === 2);
    await cluster.create(TYPES.configMap, map('urgent'), { urgent: true });
    stop.abort('enough');
    assert.deepEqual(await Promise.all(writes), Array(4).fill('enough'));
    proxy.decide = undefined;
    await cluster.create(TYPES.configMap, map('last'));
    assert.deepEqual(namesOf(proxy.requests.map(({ body }) => JSON.parse(body))), ['a', 'b', 'last', 'urgent']);
  });

  it('does not let a 429 on reads narrow the writes', async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied({}, { concurrency: 4 });
    proxy.decide = inTurn(
      any,
      ...Array(3).fill({ status: 429, retryAfter: 600, message: 'storage is (re)initializing' }),
    );
    await cluster.query('/version');
    const arrived = until(() => proxy.requests.filter(({ write }) => write).length === 4, 20_000);
    proxy.decide = () => arrived.then(() => undefined);
    await Promise.all([...'abcd'].map((name) => cluster.create(TYPES.configMap, map(name))));
  });
});
