import assert from 'node:assert/strict';
import { TYPES } from '../../../src/model/resource-type.js';
import { account, rule } from '../../support/account.js';
import { afterTest } from '../../support/cleanup.js';
import { configMap } from '../../support/objects.js';
import { inTurn } from '../../support/proxy.js';
import { sandbox } from '../../support/sandbox.js';
import { until } from '../../support/until.js';
import { connected, namesOf, proxied, scratch } from './support.js';

const isWatch = ({ stream }) => stream;

/** Mirrors the labelled ConfigMaps. `holds('a', 'b')` waits until the mirror has exactly those. */
function mirror(cluster, namespace, options = {}) {
  const stop = new AbortController();
  const seen = { names: new Set(), syncs: 0, changes: [] };
  const handlers = {
    onSync(objects) {
      seen.names = new Set(namesOf(objects));
      seen.syncs++;
    },
    onChange({ kind, metadata: { name } }, deleted) {
      seen.changes.push(`${deleted ? '-' : '+'}${kind}/${name}`);
      seen.names[deleted ? 'delete' : 'add'](name);
    },
  };
  const done = cluster.watch(TYPES.configMap, namespace, handlers, {
    labelSelector: 'test=yes',
    signal: stop.signal,
    ...options,
  });
  afterTest(() => stop.abort());
  const holds = (...names) =>
    Promise.race([done, until(() => seen.syncs > 0 && `${[...seen.names].sort()}` === `${names}`)]);
  return { seen, done, holds, stop: () => stop.abort() };
}

async function watching(proxyOptions = {}, timing = {}) {
  const [space, { proxy, cluster }] = await Promise.all([
    scratch(),
    proxied(proxyOptions, { timing: { pollMs: 100, ...timing } }),
  ]);
  return { ...space, proxy, cluster, start: (options = {}) => mirror(cluster, space.namespace, options) };
}

describe('watch', () => {
  it('lists once, follows changes with one request, and resolves at its signal', async () => {
    const { admin, add, at, proxy, start } = await watching({}, { watchMs: 600_000, streamMs: 600_000 });
    const { metadata } = await add('a');
    const watch = start({ metadataOnly: true });
    await watch.holds('a');
    await add('b');
    await admin.delete(TYPES.configMap, at('a'), { uid: metadata.uid });
    await watch.holds('b');
    assert.deepEqual(watch.seen.changes, ['+ConfigMap/b', '-ConfigMap/a']);
    assert.equal(proxy.requests.length, 2);
    watch.stop();
    await watch.done;
    await until(() => proxy.streams().length === 0);
  });

  for (const http1 of [false, true]) {
    it(`resumes over ${http1 ? 'HTTP/1.1' : 'HTTP/2'} with no event lost or repeated`, async () => {
      const { add, proxy, start } = await watching({ http1 }, { streamMs: 600_000 });
      const watch = start();
      await watch.holds();
      const names = [];
      const faults = [(stream) => stream.cut(), (stream) => stream.end(), proxy.disconnect];
      for (const fault of faults) {
        const stream = await until(() => proxy.streams()[0]);
        proxy.decide = inTurn(isWatch, { cutAfter: 30 });
        fault(stream);
        names.push((await add(`m${names.length}`)).metadata.name);
        await watch.holds(...names);
        // Another event shows the watch to be sound again.
        names.push((await add(`m${names.length}`)).metadata.name);
        await watch.holds(...names);
      }
      assert.deepEqual(
        watch.seen.changes,
        names.map((name) => `+ConfigMap/${name}`),
      );
      assert.equal(watch.seen.syncs, 1);
    });
  }

  it('lists again when its version has expired', async () => {
    const { add, proxy, start } = await watching();
    proxy.decide = inTurn(isWatch, { stallAfter: 0 }, { status: 410 });
    const watch = start();
    const stream = await until(() => proxy.streams()[0]);
    await add('missed');
    stream.expire();
    await until(() => watch.seen.syncs >= 3);
    await add('seen');
    await watch.holds('missed', 'seen');
  });

  it('notices a watch that has gone silent', async () => {
    const { add, proxy, start } = await watching({}, { watchMs: 1000, streamMs: 500 });
    proxy.decide = inTurn(isWatch, { stallAfter: 0 });
    const watch = start();
    await until(() => proxy.streams()[0]);
    await add('a');
    await watch.holds('a');
    assert(watch.seen.syncs > 1);
  });

  it('notices a watch whose end never arrives, though nothing changes', async () => {
    const { cluster, proxy, start } = await watching({}, { watchMs: 1000, streamMs: 500 });
    proxy.decide = inTurn(isWatch, { stallAfter: 0 });
    const watch = start();
    await until(() => watch.seen.syncs > 1);
    assert(cluster.notices.some(({ message }) => /interrupted: no response for/.test(message)));
  });

  it('polls where every watch breaks, and watches again once it can', async () => {
    const { add, proxy, start } = await watching();
    proxy.decide = ({ stream }) => (stream ? { status: 502 } : undefined);
    const watch = start();
    await watch.holds();
    await add('a');
    await watch.holds('a');
    assert.deepEqual(watch.seen.changes, []);
    proxy.decide = undefined;
    await until(() => proxy.streams()[0]);
  });

  it('outlasts an outage that would fail any other call', async () => {
    const { add, proxy, cluster, start } = await watching({}, { outageMs: 100 });
    const watch = start();
    await watch.holds();
    await proxy.away(add('a').then(() => until(() => cluster.notices.length > 15)));
    await watch.holds('a');
  });

  it('polls where watch is forbidden, and rejects where list is', async () => {
    const box = await sandbox();
    const { kubeconfig } = await account(box, [rule('list', 'configmaps')]);
    const cluster = await connected({ kubeconfig, timing: { pollMs: 100 } });
    const watch = mirror(cluster, box.namespace);
    await watch.holds();
    await box.apply(configMap('a', {}, { labels: { test: 'yes' } }));
    await watch.holds('a');
    assert(cluster.notices.some(({ message }) => /is forbidden; listing/.test(message)));
    await assert.rejects(mirror(cluster, 'default').done, { name: 'ApiError', status: 403 });
  });

  it("rejects with its handler's error", async () => {
    const { add, cluster, namespace, proxy } = await watching();
    const handlers = { onSync() {}, onChange: () => assert.fail('from the handler') };
    const done = cluster.watch(TYPES.configMap, namespace, handlers, { signal: new AbortController().signal });
    await Promise.all([
      assert.rejects(done, /from the handler/),
      until(() => proxy.requests.length > 1).then(() => add('a')),
    ]);
  });
});
