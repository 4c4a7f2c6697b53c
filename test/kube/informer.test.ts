import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { startInformer } from '../../src/kube/informer.js';
import { KEYS } from '../../src/kube/object-index.js';
import { TYPES } from '../../src/model/resource-type.js';
import { configMap, simulate } from '../sim/harness.js';

describe('an informer with a label selector', () => {
  for (const isRefreshed of [false, true]) {
    it(`takes back an object that matches again${isRefreshed ? ', after a list has missed it' : ''}`, () =>
      simulate(async (sim) => {
        sim.cluster.create(configMap('a', {}, { labels: { app: 'web' } }), 'person');
        const label = (app) =>
          sim.cluster.update('ConfigMap', 'a', (it) => Object.assign(it.metadata.labels, { app }), 'person');
        const stop = new AbortController();
        const informer = startInformer(sim.cluster.connect({ name: 'davit' }), TYPES.configMap, 'shop', {
          signal: stop.signal,
          select: () => ({ labelSelector: 'app=web' }),
          onError: assert.ifError,
        });
        await informer.loaded;
        label('debug');
        if (isRefreshed) await informer.refresh();
        await sim.sleep(1000);
        assert.equal(informer.count(KEYS.all), 0);
        label('web');
        await sim.sleep(1000);
        assert.equal(informer.count(KEYS.all), 1);
        stop.abort();
      }));
  }
});

describe('an informer with a label selector, whose watch and lists overtake each other', () => {
  const pod = (resourceVersion) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { uid: 'a', resourceVersion } });

  async function setUp() {
    const stop = new AbortController();
    const lists = [];
    let watch;
    const cluster = {
      list: () => new Promise((resolve) => lists.push(resolve)),
      watch(_type, _namespace, handlers) {
        watch = handlers;
        handlers.onSync([pod('5')]);
        return once(stop.signal, 'abort');
      },
    };
    const select = () => ({ labelSelector: 'app=web' });
    const informer = startInformer(cluster, TYPES.pod, 'shop', {
      signal: stop.signal,
      select,
      onError: assert.ifError,
    });
    await informer.loaded;
    const refreshed = informer.refresh();
    await setImmediate();
    const answer = (objects) => Promise.all([lists[0](objects), refreshed]);
    const versions = () => informer.find(KEYS.all).map(({ metadata }) => metadata.resourceVersion);
    return { watch, answer, versions };
  }

  it('does not take back a pod that a list showed to be gone, until the watch has caught up', async () => {
    const { watch, answer, versions } = await setUp();
    await answer([]);
    watch.onChange(pod('6'), false);
    assert.deepEqual(versions(), []);
    watch.onChange(pod('7'), true);
    watch.onChange(pod('8'), false);
    assert.deepEqual(versions(), ['8']);
  });

  it('keeps a pod that left and came back while the list was in flight', async () => {
    const { watch, answer, versions } = await setUp();
    watch.onChange(pod('6'), true);
    watch.onChange(pod('7'), false);
    await answer([]);
    assert.deepEqual(versions(), ['7']);
  });

  it('keeps a pod that a list shows to have come back, when the watch reports that it left', async () => {
    const { watch, answer, versions } = await setUp();
    await answer([pod('7')]);
    watch.onChange(pod('6'), true);
    assert.deepEqual(versions(), ['7']);
  });
});
