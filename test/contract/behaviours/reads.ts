import assert from 'node:assert/strict';
import { namesOf, refused } from '../context.js';
import { configMap } from '../objects.js';

export const reads = {
  async 'discovery, reviews and missing things are answered'({ cluster, type, namespace, get }) {
    const facts = (kind) => {
      const { group, version, plural, namespaced, hasStatus } = type(kind);
      return `${group}/${version}/${plural} ${namespaced} ${hasStatus}`;
    };
    assert.deepEqual(['ConfigMap', 'Namespace', 'Job', 'Lease', 'HorizontalPodAutoscaler'].map(facts), [
      '/v1/configmaps true false',
      '/v1/namespaces false true',
      'batch/v1/jobs true true',
      'coordination.k8s.io/v1/leases true false',
      'autoscaling/v2/horizontalpodautoscalers true true',
    ]);
    assert.equal(await get('ConfigMap', 'absent'), undefined);
    const unknown = { ...type('ConfigMap'), group: 'absent.example.com', kind: 'Absent', plural: 'absents' };
    await refused(cluster.list(unknown, namespace), 404, 'NotFound');

    const self = await cluster.query('/apis/authentication.k8s.io/v1/selfsubjectreviews', {
      body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    });
    assert.match(self.metadata.creationTimestamp, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    const spec = { resourceAttributes: { verb: 'get', resource: 'pods', namespace } };
    const access = await cluster.query('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', {
      body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec },
    });
    assert.equal(access.status.allowed, true);
  },

  async 'lists are sorted by name, and selected by label and field'({ create, list }) {
    for (const [name, labels] of Object.entries({ c: {}, b: { tier: 'db' }, a: { tier: 'web' } })) {
      await create(configMap(name, {}, { labels: { ours: 'yes', ...labels } }));
    }
    const selected = async (selector, fieldSelector) =>
      namesOf(await list('ConfigMap', { labelSelector: `ours${selector}`, fieldSelector })).join('');
    assert.equal(await selected(''), 'abc');
    assert.equal(await selected(',tier=web'), 'a');
    assert.equal(await selected(',tier!=web'), 'bc');
    assert.equal(await selected(',tier in (web, db)'), 'ab');
    assert.equal(await selected(',tier notin (db)'), 'ac');
    assert.equal(await selected(',!tier'), 'c');
    assert.equal(await selected('', 'metadata.name=b'), 'b');
    assert.equal(await selected('', 'metadata.name!=b'), 'ac');
    const [item] = await list('ConfigMap', { metadataOnly: true });
    assert.deepEqual(Object.keys(item).sort(), ['apiVersion', 'kind', 'metadata']);
    assert.equal(item.kind, 'ConfigMap');
  },

  async 'a list keeps what the caller picks, and ends when the caller throws'({ create, list }) {
    for (const name of ['a', 'b']) await create(configMap(name, { n: '1' }, { labels: { ours: 'yes' } }));
    const keep = ({ data: _, ...rest }) => (rest.metadata.name === 'b' ? rest : undefined);
    const kept = await list('ConfigMap', { labelSelector: 'ours', keep });
    assert.deepEqual(
      kept.map(({ metadata, data }) => [metadata.name, data]),
      [['b', undefined]],
    );
    await assert.rejects(list('ConfigMap', { keep: () => assert.fail('enough') }), /enough/);
  },

  async 'a watch gives changes in order, and an object that leaves its selector as deleted'(context) {
    const { cluster, type, namespace, create, merge, remove } = context;
    const labelled = (name) => configMap(name, { n: '1' }, { labels: { watched: 'yes' } });
    const first = await create(labelled('a'));
    const change = async () => {
      await merge('ConfigMap', 'a', { data: { n: '2' } });
      await create(configMap('unwatched'));
      await create(labelled('b'));
      await merge('ConfigMap', 'b', { metadata: { labels: null }, data: { n: '3' } });
      await remove(first);
    };
    const seen = [];
    const enough = new AbortController();
    let changing;
    const handlers = {
      onSync(objects) {
        seen.push(`sync ${namesOf(objects)}`);
        changing = change();
      },
      onChange({ metadata: { name }, data }, deleted) {
        seen.push(`${deleted ? 'deleted' : 'changed'} ${name} ${data.n}`);
        if (deleted && name === 'a') enough.abort();
      },
    };
    await cluster.watch(type('ConfigMap'), namespace, handlers, { labelSelector: 'watched', signal: enough.signal });
    await changing;
    assert.deepEqual(seen, ['sync a', 'changed a 2', 'changed b 1', 'deleted b 1', 'deleted a 2']);
    assert.deepEqual((await cluster.lastVersion(type('ConfigMap'), first)).data, { n: '2' });
  },

  async 'a signal or closing the connection ends a call'({ cluster, type, at, namespace }) {
    const reason = new Error('enough');
    const controller = new AbortController();
    const reading = cluster.get(type('ConfigMap'), at('a'), { signal: controller.signal });
    controller.abort(reason);
    await assert.rejects(reading, reason);

    const { signal } = new AbortController();
    await cluster.watch(type('ConfigMap'), namespace, { onSync: cluster.close, onChange() {} }, { signal });
    await assert.rejects(cluster.get(type('ConfigMap'), at('a')), /has been closed/);
  },
};
