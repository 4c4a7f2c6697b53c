import assert from 'node:assert/strict';
import { mergedService } from '../../src/apply/merge/knative.js';
import { declaredService } from '../../src/plan/knative.js';

const serviceOf = (...containers) => ({
  apiVersion: 'serving.knative.dev/v1',
  kind: 'Service',
  metadata: { name: 'hello' },
  spec: { template: { spec: { containers } } },
});
const containersOf = (service) => service.spec.template.spec.containers;

describe("a Knative Service's flags", () => {
  it('go to the container that has a port', () => {
    const [proxy, app] = [
      { name: 'proxy', image: 'proxy:1' },
      { name: 'app', image: 'app:1', ports: [{ containerPort: 8080 }] },
    ];
    const declared = declaredService(serviceOf(proxy, app), { image: 'app:2' });
    assert.deepEqual(containersOf(declared), [proxy, { ...app, image: 'app:2' }]);
  });

  it("add to the file's sources and variables, and keep the variables' order", () => {
    const env = ['A', 'B'].map((name) => ({ name, value: 'file' }));
    const file = serviceOf({ image: 'app:1', env, envFrom: [{ secretRef: { name: 'db' } }] });
    const flags = { env: { B: 'flag', A: 'flag', C: 'flag' }, envFrom: [{ kind: 'ConfigMap', name: 'extra' }] };
    const [container] = containersOf(declaredService(file, flags));
    assert.deepEqual(container.envFrom, [{ secretRef: { name: 'db' } }, { configMapRef: { name: 'extra' } }]);
    assert.deepEqual(
      container.env,
      ['A', 'B', 'C'].map((name) => ({ name, value: 'flag' })),
    );
  });

  it('put a new variable before a live one that refers to it, and then change nothing more', () => {
    const applied = (env, live) => mergedService(declaredService(serviceOf({ image: 'app:1' }), { env }), live);
    const live = applied({ URL: 'http://db' });
    containersOf(live)[0].env.unshift({ name: 'THEIRS', value: '1' });
    const env = { HOST: 'db', URL: 'http://$(HOST)' };
    const next = applied(env, live);
    assert.deepEqual(
      containersOf(next)[0].env.map(({ name }) => name),
      ['THEIRS', 'HOST', 'URL'],
    );
    assert.deepEqual(applied(env, next), next);
  });
});

describe('what others set in a Knative Service', () => {
  const app = { name: 'app', image: 'app:1', ports: [{ containerPort: 8080 }] };
  const proxy = { name: 'proxy', image: 'proxy:1' };
  const variables = (...names) => names.map((name) => ({ name, value: '1' }));
  const sources = (...names) => names.map((name) => ({ secretRef: { name } }));
  for (const [behaviour, first, edit, next, expected] of [
    [
      'stays after the variable that it followed',
      [{ env: variables('HOST') }],
      { env: variables('HOST', 'THEIRS') },
      [{ env: variables('DEBUG', 'HOST') }],
      [{ env: variables('DEBUG', 'HOST', 'THEIRS') }],
    ],
    [
      'stays in its container when another is put first',
      [app],
      { env: variables('THEIRS') },
      [proxy, app],
      [proxy, { ...app, env: variables('THEIRS') }],
    ],
    [
      'stays in a container that Knative named',
      [{ image: 'a' }],
      { name: 'user-container', tty: true },
      [{ image: 'b' }],
      [{ name: 'user-container', tty: true, image: 'b' }],
    ],
    [
      'stays among the sources',
      [{ envFrom: sources('old') }],
      { envFrom: sources('old', 'theirs') },
      [{ envFrom: sources('new') }],
      [{ envFrom: sources('theirs', 'new') }],
    ],
  ]) {
    it(behaviour, () => {
      const live = structuredClone(mergedService(serviceOf(...first), undefined));
      Object.assign(containersOf(live)[0], edit);
      assert.deepEqual(containersOf(mergedService(serviceOf(...next), live)), expected);
    });
  }
});
