import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatFieldPath, parseFieldPath } from '../../src/manifests/field-path.js';

const OBJECT = {
  metadata: { labels: { 'app.kubernetes.io/name': 'a', 0: 'b' }, finalizers: ['a', 'b'] },
  data: { my: 'a', 'my.dotted.key': 'b', '.dockerconfigjson': 'c' },
  spec: {
    containers: [
      { name: 'a' },
      { name: 'w,e]b', ports: [{ containerPort: 53, protocol: 'UDP' }, { containerPort: 53 }] },
    ],
  },
};

describe('field paths', () => {
  const forms = {
    'spec.containers[0].image': ['spec', 'containers', 0, 'image'],
    'spec.volumes[2].name': ['spec', 'volumes', 2, 'name'],
    'metadata.labels[app.kubernetes.io/name]': ['metadata', 'labels', 'app.kubernetes.io/name'],
    '.metadata.labels.app.kubernetes.io/name': ['metadata', 'labels', 'app.kubernetes.io/name'],
    'metadata.labels[0]': ['metadata', 'labels', '0'],
    'data.my.dotted.key': ['data', 'my.dotted.key'],
    'data..dockerconfigjson': ['data', '.dockerconfigjson'],
    '.spec.containers[name="w,e]b"].image': ['spec', 'containers', 1, 'image'],
    '.spec.containers[name="w,e]b"].ports[containerPort=53,protocol="TCP"]': ['spec', 'containers', 1, 'ports', 1],
    '.spec.containers[name="gone"].image': ['spec', 'containers'],
    '.metadata.finalizers[="b"]': ['metadata', 'finalizers', 1],
    '': [],
  };
  for (const [text, path] of Object.entries(forms)) {
    it(`reads "${text}"`, () => assert.deepEqual(parseFieldPath(text, OBJECT), path));
  }

  it('reads back the path to any field, and ends on any text', () => {
    const steps = fc.array(fc.oneof(fc.nat(3), fc.stringMatching(/^[a-c0-9./-]{1,5}$/)), { maxLength: 5 });
    const property = fc.property(steps, fc.string({ unit: fc.constantFrom(...'.[]"=,\\a0') }), (rest, noise) => {
      const path = ['spec', ...rest];
      const object = path.reduceRight(
        (inner, step) => Object.assign(typeof step === 'number' ? [] : {}, { [step]: inner }),
        1,
      );
      assert.deepEqual(parseFieldPath(formatFieldPath(path), object), path);
      assert(parseFieldPath(noise, OBJECT).length <= noise.length);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
