import assert from 'node:assert/strict';
import { refKey } from '../../src/model/object.js';
import { adviceFor, blockersOf } from '../../src/plan/deferral.js';
import { buildGraph } from '../../src/plan/graph/graph.js';
import { configMap, crd, deployment, role, service, taskPod, webhookConfiguration } from '../support/objects.js';
import { applied, changeOf, named, planOf } from '../support/planning.js';

const pod = taskPod('migrate', '');
const account = named('v1', 'ServiceAccount', 'migrator');
const noAccount =
  'pods "migrate" is forbidden: error looking up service account shop/migrator: serviceaccount "migrator" not found';

/** Each of the others is a manifest, or a manifest and its live object. */
function blockers(object, rejection, ...others) {
  const changes = [object, ...others].map((other) => changeOf(...[other].flat()));
  const graph = buildGraph(changes.map(({ object }) => object));
  return blockersOf(changes[0], rejection, { changes, graph }).map(
    ({ ref, awaited }) => `${ref.kind}/${ref.name}${awaited ? ', awaited' : ''}`,
  );
}

describe('a refused dry run', () => {
  const table = [
    ['a new ServiceAccount', pod, 403, noAccount, account, true],
    ['a ServiceAccount of another name', pod, 403, noAccount, named('v1', 'ServiceAccount', 'web'), false],
    [
      'a ServiceAccount elsewhere',
      pod,
      403,
      noAccount,
      named('v1', 'ServiceAccount', 'migrator', { namespace: 'blog' }),
      false,
    ],
    ['a ConfigMap of that name', pod, 403, noAccount, configMap('migrator'), false],
    [
      'a new Role',
      named('rbac.authorization.k8s.io/v1', 'RoleBinding', 'reader'),
      404,
      'rolebindings.rbac.authorization.k8s.io "reader" not found',
      role('reader'),
      true,
    ],
    ['a new Namespace', pod, 404, 'namespaces "shop" not found', named('v1', 'Namespace', 'shop'), true],
    [
      'a new Namespace, for an unknown field',
      pod,
      400,
      'strict decoding error: unknown field "x"',
      named('v1', 'Namespace', 'shop'),
      false,
    ],
    ['a changed quota', pod, 403, 'exceeded quota: pods', named('v1', 'ResourceQuota', 'pods'), true],
    [
      'a Secret that a webhook wants',
      pod,
      400,
      'admission webhook denied the request: secret tls not found',
      named('v1', 'Secret', 'tls'),
      true,
    ],
    [
      'its changed CRD',
      named('example.com/v1', 'Widget', 'w'),
      400,
      'unknown field "spec.new"',
      crd('example.com', 'Widget'),
      true,
    ],
    [
      'another CRD',
      named('example.com/v1', 'Widget', 'w'),
      400,
      'unknown field "spec.new"',
      crd('example.com', 'Gadget'),
      false,
    ],
  ];
  for (const [what, object, status, message, pending, excused] of table) {
    it(`is ${excused ? '' : 'not '}put down to ${what}`, () => {
      assert.equal(blockers(object, { status, message }, pending).length > 0, excused);
    });
  }
});

describe('a dry run that admission refuses', () => {
  const hook = webhookConfiguration('check', { namespace: 'shop', service: 'check', resources: ['services'] });
  const unreachable = {
    status: 500,
    message: 'failed calling webhook "check.example.com": Post "https://check.shop.svc:443/": connection refused',
  };
  const byPolicy = {
    status: 422,
    message: "ValidatingAdmissionPolicy 'limits' with binding 'limits' denied request: too many",
    policy: { spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } } },
    binding: { spec: { paramRef: { name: 'limits' } } },
  };

  it("waits for the set's backend of a webhook that does not answer", () =>
    assert.deepEqual(blockers(service('web'), unreachable, deployment('check'), service('check')), [
      'Service/check',
      'Deployment/check, awaited',
    ]));

  it('does not have that backend wait for itself', () =>
    assert.deepEqual(blockers(service('check'), unreachable, deployment('check'), [hook, applied(hook)]), []));

  it('is not put down to an object whose kind merely appears in the denial', () => {
    const web = deployment('web', { pod: { serviceAccountName: 'web', volumes: [{ secret: { secretName: 'db' } }] } });
    const others = [named('v1', 'ServiceAccount', 'web'), named('v1', 'Secret', 'db')];
    const denied = (why) => ({ status: 400, message: `admission webhook "rules" denied the request: ${why}` });
    assert.deepEqual(
      blockers(web, denied('web must set automountServiceAccountToken, and mount no secret'), ...others),
      [],
    );
    assert.deepEqual(blockers(web, denied('its Secret does not exist'), ...others), ['Secret/db']);
    assert.deepEqual(blockers(web, denied('no key "url" in secret db.'), ...others), ['Secret/db']);
  });

  it("is put down to a change of the policy's parameters, and to no other ConfigMap", () => {
    assert.deepEqual(blockers(deployment('web'), byPolicy, configMap('limits'), configMap('other')), [
      'ConfigMap/limits',
    ]);
    assert.deepEqual(blockers(deployment('web'), byPolicy, [configMap('limits'), applied(configMap('limits'))]), []);
  });

  const problems = [{ message: 'denied.' }];
  const planWith = (manifests, key, dryRun) => planOf(manifests, [], { dryRuns: { [key]: dryRun } });
  const keyOf = (object) => refKey(changeOf(object).ref);
  const blockedBy = (object) => ({
    state: 'blocked',
    problems,
    blockers: [{ ref: changeOf(object).ref, awaited: false }],
  });

  it('is deferred, and written after the change that it depends on', () => {
    const plan = planWith([configMap('a'), service('web')], keyOf(configMap('a')), blockedBy(service('web')));
    assert.deepEqual(plan.problems, []);
    assert.deepEqual([plan.changes[0].phase, plan.changes[0].wave], ['apply', [0, 1]]);
    assert.match(plan.changes[0].deferred, /depends on Service\/web/);
  });

  it('stays refused if it is a task, which cannot be written later', () => {
    const plan = planWith([pod, service('web')], keyOf(pod), blockedBy(service('web')));
    assert.match(plan.problems[0].message, /^denied\. Service\/web is written after it/);
  });

  it('gets advice once, and only if admission refused it', () => {
    const objects = [configMap('a'), configMap('b'), configMap('c')];
    const messages = [byPolicy.message, byPolicy.message, 'unknown field "x"'];
    const dryRuns = Object.fromEntries(
      messages.map((message, line) => [
        keyOf(objects[line]),
        { state: 'rejected', advice: adviceFor(message), problems: [{ file: 'a', line, message }] },
      ]),
    );
    assert.deepEqual(
      planOf(objects, [], { dryRuns }).problems.map(({ message }) => message.includes('--no-dry-run')),
      [false, true, false],
    );
  });
});
