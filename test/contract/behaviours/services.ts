import assert from 'node:assert/strict';
import { container, pod, service } from '../objects.js';

const labelled = (object, labels) => ({ ...object, metadata: { ...object.metadata, labels } });
const statesIn = (slices) =>
  slices
    .flatMap(({ endpoints }) => endpoints ?? [])
    .map(({ targetRef, conditions }) => `${targetRef.name} ${conditions.ready}`)
    .sort()
    .join();

export const services = {
  async 'a Service owns slices that say which of its pods are ready, and they go with it'(context) {
    const { create, remove, list, untilAll } = context;
    const web = await create(service('web', {}, { labels: { team: 'shop' } }));
    await create(labelled(pod('up', container('main')), { app: 'web' }));
    await create(labelled(pod('down', container('main', { readyAfterMs: -1 })), { app: 'web' }));
    await untilAll('EndpointSlice', (slices) => statesIn(slices) === 'down false,up true');
    const [{ metadata }] = await list('EndpointSlice', { labelSelector: 'kubernetes.io/service-name=web' });
    assert.deepEqual([metadata.ownerReferences[0].uid, metadata.labels.team], [web.metadata.uid, 'shop']);
    await remove(web);
    await untilAll('EndpointSlice', (slices) => slices.length === 0);
  },
};
