import assert from 'node:assert/strict';
import {
  V1ConfigMap,
  V1Deployment,
  V1JSONSchemaProps,
  V1MicroTime,
  V1NetworkPolicyIngressRule,
} from '@kubernetes/client-node';
import { assertLines, configMapYaml, MARKER, readFiles, sound } from './support.js';

const read = (...manifests) => readFiles({}, { filenames: [], manifests });
const object = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: { name: 'a' }, ...rest });
const widget = (spec) => object('example.com/v1', 'Widget', { spec });
const policy = (rule) => object('networking.k8s.io/v1', 'NetworkPolicy', { spec: { ingress: [rule] } });
const crd = (openAPIV3Schema) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
    spec: { versions: [{ schema: { openAPIV3Schema } }] },
  });
const model = (Model, fields) => Object.assign(new Model(), fields);

describe('manifests in memory', () => {
  it('are read after the files, from objects, lists and texts', async () => {
    const named = (name) => ({ ...widget({}), metadata: { name } });
    const texts = [`${configMapYaml('d')}---\r\n${configMapYaml('e')}`, JSON.stringify(named('f'))];
    const input = sound(
      await readFiles({ 'a.yaml': configMapYaml('a') }, { manifests: [named('b'), [named('c')], ...texts] }),
    );
    assert.deepEqual(input.names, ['a', 'b', 'c', 'd', 'e', 'f']);
    assert.deepEqual(input.manifests[4].source, { file: 'manifests[2]', line: 6 });
  });

  const shared = { a: 1 };
  const peers = [{ podSelector: {} }];
  const limits = (limit) => object('v1', 'LimitRange', { spec: { limits: [limit] } });
  const slice = (int, preset) =>
    object('resource.k8s.io/v1', 'ResourceSlice', {
      spec: { devices: [{ attributes: { a: { [int]: 1 } }, capacity: { a: { requestPolicy: { [preset]: '1' } } } }] },
    });
  for (const [name, given, expected = given] of [
    ['undefined', widget({ a: undefined, b: null }), widget({ b: null })],
    ['a Date', widget({ at: new Date(0) }), widget({ at: '1970-01-01T00:00:00Z' })],
    ['a V1MicroTime', widget({ at: new V1MicroTime(0) }), widget({ at: '1970-01-01T00:00:00.000000Z' })],
    ['a bigint', widget({ small: 1n, large: 2n ** 62n }), widget({ small: 1, large: 2n ** 62n })],
    ['text that YAML would change', widget({ a: 'no', b: '\x1b\x7f\u2028\r\n', '<<': '1.10' })],
    ['a key named __proto__', widget(JSON.parse('{"__proto__":{"a":1}}'))],
    ['an object that is used twice', widget({ a: shared, b: shared })],
    ['an object with no prototype', Object.assign(Object.create(null), widget({})), widget({})],
    ['a field that the model lacks', model(V1Deployment, widget({ extra: 1 })), widget({ extra: 1 })],
    ['_from in a literal', policy({ _from: peers }), policy({ from: peers })],
    ['from in a model', policy(model(V1NetworkPolicyIngressRule, { from: peers })), policy({ from: peers })],
    [
      'a model in a custom resource',
      widget(model(V1NetworkPolicyIngressRule, { _from: peers })),
      widget({ from: peers }),
    ],
    ["the user's own _from", widget({ ingress: [{ _from: 1, _default: 2 }] })],
    ['_default in a LimitRange', limits({ _default: { cpu: '1' } }), limits({ default: { cpu: '1' } })],
    ['a ResourceSlice', slice('_int', '_default'), slice('int', 'default')],
    [
      'a typed list',
      {
        apiVersion: 'v1',
        kind: 'LimitRangeList',
        items: [{ metadata: { name: 'a' }, spec: { limits: [{ _default: {} }] } }],
      },
      limits({ default: {} }),
    ],
    [
      "a CRD's schema, but not its own names and values",
      crd({
        properties: { ref: { items: { _enum: ['a'], x_kubernetes_int_or_string: true }, _default: { _enum: 1 } } },
      }),
      crd({
        properties: { ref: { items: { enum: ['a'], 'x-kubernetes-int-or-string': true }, default: { _enum: 1 } } },
      }),
    ],
  ]) {
    it(`take ${name} as data`, async () => assert.deepEqual(sound(await read(given)).objects, [expected]));
  }

  it("restore every name that client-node changes in a CRD's schema", async () => {
    const schemaWith = (key) => crd(Object.fromEntries(V1JSONSchemaProps.attributeTypeMap.map((it) => [it[key], 1])));
    assert.deepEqual(sound(await read(schemaWith('name'))).objects, [schemaWith('baseName')]);
  });

  it("leave the caller's objects as they are", async () => {
    const given = { ...policy({ _from: peers }), metadata: { name: 'a', uid: 'u', labels: { a: null } }, status: {} };
    const before = structuredClone(given);
    assert.deepEqual(sound(await read(given)).objects[0].metadata.labels, {});
    assert.deepEqual(given, before);
  });

  const cycle = widget({});
  cycle.spec.self = cycle;
  const deep = Array.from({ length: 300 }).reduce((inner) => ({ inner }), {});
  for (const [name, given, pattern] of [
    ['null', null, /this is null\. Pass a Kubernetes object/],
    ['undefined', undefined, /this is undefined\./],
    ['false', false, /this is a boolean\./],
    ['a promise', Promise.resolve(), /this is an instance of Promise.*Await it/],
    ['a cycle', cycle, /spec\.self refers to an object that contains it/],
    ['a function', widget({ a: [() => MARKER] }), /spec\.a\[0\] is a function/],
    ['undefined in a list', widget({ a: [undefined] }), /spec\.a\[0\] is undefined/],
    ['NaN', widget({ replicas: Number.NaN }), /spec\.replicas is NaN/],
    ['a Map', widget(new Map()), /spec is an instance of Map/],
    ['a Buffer', widget({ a: Buffer.from(MARKER) }), /spec\.a is an instance of Buffer.*to a string/],
    ['an invalid Date', widget({ a: new Date('soon') }), /spec\.a is an invalid Date/],
    ['both names of a field', policy({ _from: [], from: [] }), /"_from" and "from" are the same field/],
    ['deep nesting', widget(deep), /200/],
    ['too many bytes', widget(Array(300).fill('x'.repeat(2 ** 20))), /exceeds the limit of 256 MB/],
    ['too many objects', Array(50_001).fill(widget({})), /exceeds the limit of 50000 objects/],
    ['a model with no kind', model(V1ConfigMap, { metadata: { name: 'a' } }), /no apiVersion and no kind/],
    ['a number for a string', object('v1', 'ConfigMap', { data: { a: 1 } }), /data\.a must be a string/],
    ['bad YAML', `a: b\nc: [${MARKER}`, /^manifests\[1\]:\d/],
    ['an empty text', '', /this holds no objects/],
  ]) {
    it(`refuse ${name}, and name the item`, async () => {
      const { problems } = await read(configMapYaml('fine'), given);
      assertLines(problems, pattern);
      assert.match(problems[0], /^manifests\[1\]/);
    });
  }
});
