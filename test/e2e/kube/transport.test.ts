import assert from 'node:assert/strict';
import { TYPES } from '../../../src/model/resource-type.js';
import { inTurn } from '../../support/proxy.js';
import { until } from '../../support/until.js';
import { failureOf, namesOf, proxied, scratch } from './support.js';

const any = () => true;

for (const http1 of [false, true]) {
  describe(`faults over ${http1 ? 'HTTP/1.1' : 'HTTP/2'}`, () => {
    it('reads through refusals, resets, silence and answers that are cut short', async () => {
      const { namespace, add, ours } = await scratch();
      await add('a');
      const { proxy, cluster } = await proxied({ http1 }, { timing: { readMs: 500 } });
      const faults = [
        [{ status: 429 }, { status: 500 }, { status: 503, body: '<html>' }],
        [{ reset: true }, { refuse: true }, { silent: true }],
        [{ cutAfter: 20 }, { endAfter: 20 }, { stallAfter: 20 }],
      ];
      for (const actions of faults) {
        proxy.decide = inTurn(any, ...actions);
        assert.deepEqual(namesOf(await cluster.list(TYPES.configMap, namespace, ours)), ['a']);
        assert.equal(proxy.decide.left(), 0);
      }
      assert.equal(proxy.requests[0].httpVersion, http1 ? '1.1' : '2.0');
    });

    it('never repeats a write that may have taken effect', async () => {
      const { admin, namespace, map, ours } = await scratch();
      const { proxy, cluster } = await proxied({ http1 }, { timing: { writeMs: 2000 } });
      const actions = [{ lose: true }, { lose: 'silent' }, { lose: 504 }, { cutAfter: 10 }, { endAfter: 10 }];
      proxy.decide = inTurn(any, ...actions);
      for (const name of 'abcde') {
        await assert.rejects(cluster.create(TYPES.configMap, map(name)), { name: 'LostAnswerError' });
      }
      assert.equal(proxy.requests.length, 5);
      await until(async () => (await admin.list(TYPES.configMap, namespace, ours)).length === 5);
    });

    it('holds reads and writes while the server is away', async () => {
      const { map, at } = await scratch();
      const { proxy, cluster } = await proxied({ http1 }, { timing: { firstContactMs: 0 } });
      const away = proxy.away(until(() => cluster.notices.length > 10));
      const read = cluster.get(TYPES.configMap, at('none'));
      await until(() => cluster.notices.length > 1);
      const [created] = await Promise.all([cluster.create(TYPES.configMap, map('a')), read, away]);
      assert.equal(created.metadata.name, 'a');
      assert.equal(proxy.requests.filter(({ write }) => write).length, 1);
    });

    it('sends a burst of reads side by side, whatever the limit on writes', async () => {
      const { namespace } = await scratch();
      const { proxy, cluster } = await proxied({ http1 }, { concurrency: 1, timing: { readMs: 600_000 } });
      const together = http1 ? 64 : 250;
      const arrived = until(() => proxy.requests.length >= together);
      proxy.decide = () => arrived.then(() => undefined);
      await Promise.all(
        Array.from({ length: 250 }, () => cluster.list(TYPES.lease, namespace, { metadataOnly: true })),
      );
      assert.equal(proxy.connections(), http1 ? 64 : 3);
    });

    it('ends a call that is under way with the reason of its signal', async () => {
      const { proxy, cluster } = await proxied({ http1 });
      proxy.decide = () => ({ silent: true });
      const stop = new AbortController();
      const failure = failureOf(cluster.query('/version', { signal: stop.signal }));
      await until(() => proxy.requests.length === 1);
      stop.abort('enough');
      assert.equal(await failure, 'enough');
      await until(() => !proxy.requests[0].open);
    });
  });
}
