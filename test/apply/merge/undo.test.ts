import assert from 'node:assert/strict';
import { undoPatch } from '../../../src/apply/merge/undo.js';

const settings = (data, metadata = {}) => ({ kind: 'ConfigMap', metadata: { uid: '1', ...metadata }, data });
const web = (image, spec = {}, env = undefined) => ({
  kind: 'Deployment',
  metadata: { uid: '1' },
  spec: { replicas: 1, ...spec, template: { spec: { containers: [{ image, env }] } } },
});
const annotated = (annotations) => ({ ...web('1'), spec: { template: { metadata: { annotations } } } });
const owned = { annotations: { 'config.k8s.io/owning-inventory': 'shop' } };
const toImage1 = { spec: { template: { spec: { containers: [{ image: '1', env: undefined }] } } } };

describe('undoing a write', () => {
  const [before, after] = [settings({ a: '1', b: '1' }), settings({ a: '2', c: '2' })];
  const reverted = { data: { a: '1', b: '1', c: null } };
  const table = [
    ['restores changed, removed and added fields', before, after, after, reverted],
    ["keeps someone else's field", before, after, settings({ ...after.data, d: 'theirs' }), reverted],
    ['has nothing to do the second time', before, after, before, {}],
    ['keeps the owning inventory', before, settings(after.data, owned), settings(after.data, owned), reverted],
    ['refuses if someone changed the same field', before, after, settings({ a: 'theirs', c: '2' }), undefined],
    ['refuses if someone recreated the object', before, after, settings(after.data, { uid: '2' }), undefined],
    [
      'refuses if someone changed the pod spec',
      web('1'),
      web('1', { paused: true }),
      web('1', { paused: true }, [{ name: 'FIX' }]),
      undefined,
    ],
    [
      'undoes a write that Reloader has restarted',
      web('1'),
      web('2'),
      web('2', {}, [{ name: 'STAKATER_A' }]),
      toImage1,
    ],
    [
      "undoes a template's first annotation, and keeps a restart's",
      annotated(),
      annotated({ release: '2' }),
      annotated({ release: '2', restartedAt: 'now' }),
      { spec: annotated({ release: null }).spec },
    ],
    [
      "restores a template's last annotation beside a restart's",
      annotated({ release: '1' }),
      annotated(),
      annotated({ restartedAt: 'now' }),
      { spec: annotated({ release: '1' }).spec },
    ],
    ['keeps a count that was scaled since', web('1'), web('2', { replicas: 2 }), web('2', { replicas: 5 }), toImage1],
  ];
  for (const [behaviour, before, after, live, patch] of table) {
    it(behaviour, () => assert.deepEqual(undoPatch(before, after, live), patch));
  }
});
