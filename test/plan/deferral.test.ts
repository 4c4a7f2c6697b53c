import assert from 'node:assert/strict';
import { blockerOf } from '../../src/plan/deferral.js';
import { configMap, crd, role, taskPod } from '../support/objects.js';
import { changeOf, named } from '../support/planning.js';

const pod = taskPod('migrate', '');
const account = named('v1', 'ServiceAccount', 'migrator');
const noAccount =
  'pods "migrate" is forbidden: error looking up service account shop/migrator: serviceaccount "migrator" not found';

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
      assert.equal(blockerOf(changeOf(object), { status, message }, [changeOf(pending)]) !== undefined, excused);
    });
  }
});
