import assert from 'node:assert/strict';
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
