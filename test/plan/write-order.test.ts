import assert from 'node:assert/strict';
import {
  annotated,
  autoscaler,
  configMap,
  crd,
  dependingOn,
  deployment,
  ingress,
  job,
  role,
  roleBinding,
  service,
  serviceAccount,
  taskPod,
  tokenFor,
  webhookConfiguration,
} from '../support/objects.js';
import { applied, named, planOf } from '../support/planning.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const nameOf = ({ kind, name }) => `${kind}/${name}`;

/** One line for each write, and for each wait of a phase that writes. */
function steps(manifests, live = [], options = {}) {
  const plan = planOf(manifests, live, {}, { prune: false, ...options });
  assert.deepEqual(plan.problems, []);
  return plan.stages.flatMap((stage) => {
    if (stage.type === 'apply')
      return `${stage.phase}: ${stage.changes
        .map(({ ref }) => nameOf(ref))
        .sort()
        .join(' ')}`;
    if (stage.type === 'await-backends') return `backend ${stage.backends.map(({ until }) => until)}`;
    return stage.type === 'wait' && stage.phase === 'apply' ? `wait for ${stage.resources.map(nameOf).join(' ')}` : [];
  });
}
const warningsOf = (manifests) =>
  planOf(manifests)
    .notices.map(({ message }) => message)
    .join('\n');

const migrate = taskPod('migrate', '');
const widget = named('example.com/v1', 'Widget', 'w');
const hook = (options) =>
  webhookConfiguration('check', { namespace: 'shop', service: 'check', caBundle: 'Y2E=', ...options });
const backend = [deployment('check'), service('check')];

describe('the order of writes', () => {
  const table = [
    [
      'independent objects side by side',
      [deployment('a'), deployment('b'), service('a'), configMap('c'), role('r')],
      ['predeploy: ConfigMap/c Role/r', 'apply: Deployment/a Deployment/b Service/a'],
    ],
    [
      'an account before its token, although it lists the token',
      [tokenFor('robot'), serviceAccount('robot', { secrets: [{ name: 'robot-token' }] })],
      ['predeploy: ServiceAccount/robot', 'predeploy: Secret/robot-token'],
    ],
    [
      'a binding after its role and its subject',
      [roleBinding('a'), role('a'), serviceAccount('a')],
      ['predeploy: Role/a ServiceAccount/a', 'predeploy: RoleBinding/a'],
    ],
    [
      'a Namespace before its quota',
      [named('v1', 'ResourceQuota', 'pods'), named('v1', 'Namespace', 'shop')],
      ['predeploy: Namespace/shop', 'predeploy: ResourceQuota/pods'],
    ],
    ['an Ingress after its Service', [ingress('web'), service('web')], ['apply: Service/web', 'apply: Ingress/web']],
    [
      'scalers after their target, and routes after the migration',
      [
        named('keda.sh/v1alpha1', 'ScaledObject', 'web', {}, { spec: { scaleTargetRef: { name: 'web' } } }),
        named(
          'gateway.networking.k8s.io/v1',
          'HTTPRoute',
          'web',
          {},
          { spec: { rules: [{ backendRefs: [{ name: 'web' }] }] } },
        ),
        ...[autoscaler('web'), deployment('web'), service('web'), migrate, widget],
      ],
      [
        'predeploy: Widget/w',
        'predeploy: Pod/migrate',
        'apply: Deployment/web Service/web',
        'apply: HTTPRoute/web HorizontalPodAutoscaler/web ScaledObject/web',
      ],
    ],
    [
      'a scaler of an unknown kind after its target',
      [{ ...widget, spec: { scaleTargetRef: { name: 'web' } } }, deployment('web')],
      ['apply: Deployment/web', 'apply: Widget/w'],
    ],
    [
      'a webhook after its backend is ready, and after what it intercepts',
      [hook({ resources: ['services'] }), ...backend, service('other')],
      [
        'apply: Deployment/check Service/check Service/other',
        'backend ready',
        'apply: ValidatingWebhookConfiguration/check',
      ],
    ],
    [
      'a webhook at once if a Job may be there to give it a caBundle',
      [hook({ resources: ['services'], caBundle: undefined }), ...backend, job('patch', '')],
      [
        'apply: Deployment/check Job/patch Service/check',
        'backend created',
        'apply: ValidatingWebhookConfiguration/check',
      ],
    ],
    [
      'workloads after a new webhook that mutates their pods',
      [hook({ kind: 'Mutating', resources: ['pods'] }), ...backend, deployment('web')],
      [
        'apply: Deployment/check Service/check',
        'backend ready',
        'apply: MutatingWebhookConfiguration/check',
        'apply: Deployment/web',
      ],
    ],
    [
      'an APIService after its backend',
      [
        named(
          'apiregistration.k8s.io/v1',
          'APIService',
          'v1.a.b',
          {},
          { spec: { service: { namespace: 'shop', name: 'check' } } },
        ),
        ...backend,
      ],
      ['apply: Deployment/check Service/check', 'backend ready', 'apply: APIService/v1.a.b'],
    ],
    [
      "a policy's binding after the policy and its parameters",
      [
        named(
          ADMISSION,
          'ValidatingAdmissionPolicyBinding',
          'b',
          {},
          { spec: { policyName: 'p', paramRef: { name: 'limits', namespace: 'shop' } } },
        ),
        named(
          ADMISSION,
          'ValidatingAdmissionPolicy',
          'p',
          {},
          { spec: { paramKind: { apiVersion: 'v1', kind: 'Service' } } },
        ),
        dependingOn(service('limits'), [service('first')]),
        service('first'),
      ],
      [
        'apply: Service/first ValidatingAdmissionPolicy/p',
        'apply: Service/limits',
        'apply: ValidatingAdmissionPolicyBinding/b',
      ],
    ],
    [
      'custom resources that name each other, in some order',
      ['a', 'b'].map((name, i) =>
        named('example.com/v1', 'Widget', name, {}, { spec: { peerRef: { kind: 'Widget', name: 'ba'[i] } } }),
      ),
      ['predeploy: Widget/a', 'predeploy: Widget/b'],
    ],
  ];
  for (const [what, manifests, expected] of table)
    it(`has ${what}`, () => assert.deepEqual(steps(manifests), expected));

  for (const [webhook, isHeldBack] of [
    [{ objectSelector: { matchLabels: { app: 'web' } } }, true],
    [{ objectSelector: { matchLabels: { inject: 'yes' } } }, false],
    [{ objectSelector: { matchExpressions: [{ key: 'inject', operator: 'NotIn', values: ['no'] }] } }, true],
    [{ objectSelector: { matchExpressions: [{ key: 'app', operator: 'DoesNotExist' }] } }, false],
    [{ namespaceSelector: { matchLabels: { mesh: 'on' } } }, true],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'blog' } } }, false],
  ]) {
    it(`${isHeldBack ? 'holds' : 'does not hold'} a workload back for an injector with ${JSON.stringify(webhook)}`, () => {
      const written = steps([hook({ kind: 'Mutating', resources: ['pods'], webhook }), ...backend, deployment('web')]);
      assert.equal(written.at(-1) === 'apply: Deployment/web', isHeldBack);
    });
  }

  it('does not wait for the backend of a webhook that has not changed', () => {
    const manifests = [hook({ resources: ['services'] }), ...backend];
    assert(
      !steps(
        manifests,
        manifests.map((object) => applied(object)),
      ).includes('backend ready'),
    );
  });
});

describe('depends-on', () => {
  const db = deployment('db');

  it('waits for a workload to be ready, and lets the others go ahead', () =>
    assert.deepEqual(steps([dependingOn(deployment('web'), [db]), db, deployment('docs')]), [
      'apply: Deployment/db Deployment/docs',
      'wait for Deployment/db',
      'apply: Deployment/web',
    ]));

  it('only orders the writes without verification', () =>
    assert.deepEqual(steps([dependingOn(deployment('web'), [db]), db], [], { verifyResult: false }), [
      'apply: Deployment/db',
      'apply: Deployment/web',
    ]));

  it('moves a custom resource behind its operator', () =>
    assert.deepEqual(steps([crd('example.com', 'Widget'), dependingOn(widget, [db]), db]), [
      'predeploy: CustomResourceDefinition/widgets.example.com',
      'apply: Deployment/db',
      'wait for Deployment/db',
      'apply: Widget/w',
    ]));

  it('never moves a migration behind the new code, and says so', () => {
    const manifests = [dependingOn(migrate, [db]), db];
    assert.deepEqual(steps(manifests), ['predeploy: Pod/migrate', 'apply: Deployment/db']);
    assert.match(warningsOf(manifests), /depends on Deployment\/db, but is written in predeploy.*davit\/phase/);
  });

  it('moves an object past a migration only for a new dependency, and says so', () => {
    const manifests = [dependingOn(widget, [db]), db, migrate];
    const outcome = (live) => {
      const { changes, notices } = planOf(manifests, live);
      return [
        changes[0].phase,
        ...notices.map(({ message }) => /after Pod\/migrate has run|before that is ready/.exec(message)[0]),
      ];
    };
    assert.deepEqual(outcome([]), ['apply', 'after Pod/migrate has run']);
    assert.deepEqual(outcome([applied(deployment('db', { release: 0 }))]), ['predeploy', 'before that is ready']);
    assert.deepEqual(outcome([applied(db)]), ['predeploy']);
  });

  it('never moves what a migration uses behind it', () => {
    const user = taskPod('migrate', '', { pod: { volumes: [{ configMap: { name: 'settings' } }] } });
    assert.deepEqual(steps([user, dependingOn(configMap('settings'), [db]), db]), [
      'predeploy: ConfigMap/settings',
      'predeploy: Pod/migrate',
      'apply: Deployment/db',
    ]);
  });

  it('leaves an object in the phase that its annotation gives', () => {
    const pinned = dependingOn(configMap('a', {}, annotated({ phase: 'predeploy' })), [db]);
    assert.deepEqual(steps([pinned, db]), ['predeploy: ConfigMap/a', 'apply: Deployment/db']);
  });

  it('warns about an entry that is malformed or not in the set', () => {
    assert.match(
      warningsOf([dependingOn(configMap('a'), [db])]),
      /Deployment\/db in the namespace "shop", which is not in the set/,
    );
    const malformed = configMap('a', {}, { annotations: { 'config.kubernetes.io/depends-on': 'deployment/db' } });
    assert.match(warningsOf([malformed]), /"deployment\/db" in .* is ignored/);
  });

  it('names the members of a cycle, and only those', () => {
    const [a, b, c, d] = [...'abcd'].map((name) => configMap(name));
    const { problems } = planOf([dependingOn(d, [a]), dependingOn(a, [b]), dependingOn(b, [c]), dependingOn(c, [a])]);
    assert.deepEqual(
      problems.map(({ line, message }) => [line, /cycle: (.*)\. Remove/.exec(message)[1]]),
      [[2, 'ConfigMap/a -> ConfigMap/b -> ConfigMap/c -> ConfigMap/a']],
    );
  });

  it('overrides a reference in the other direction', () =>
    assert.deepEqual(steps([ingress('web'), dependingOn(service('web'), [ingress('web')])]), [
      'apply: Ingress/web',
      'apply: Service/web',
    ]));

  it('is ignored, with a warning, where a pod could never start', () => {
    const web = deployment('web', { pod: { volumes: [{ configMap: { name: 'a' } }] } });
    const manifests = [web, dependingOn(configMap('a'), [web])];
    assert.deepEqual(steps(manifests), ['predeploy: ConfigMap/a', 'apply: Deployment/web']);
    assert.match(
      warningsOf(manifests),
      /cycle: ConfigMap\/a -> Deployment\/web -> ConfigMap\/a\. Its dependency on Deployment\/web is ignored/,
    );
  });

  it('orders a chain of thousands', () => {
    const chain = Array.from({ length: 2000 }, (_, i) =>
      dependingOn(configMap(`c${i}`), i ? [configMap(`c${i - 1}`)] : []),
    );
    assert.deepEqual(
      steps(chain.toReversed()),
      chain.map(({ metadata }) => `predeploy: ConfigMap/${metadata.name}`),
    );
  });
});
