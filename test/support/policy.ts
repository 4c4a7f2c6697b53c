import { afterTest } from './cleanup.js';
import { kubectl } from './sandbox.js';
import { until } from './until.js';

const apiVersion = 'admissionregistration.k8s.io/v1';

/**
 * Enforces a CEL expression on the sandbox's `resources` until the test ends. `params` is an object there. It returns
 * once a dry run of `denied` is refused.
 */
export async function enforce(box, expression, { params, denied, resources = ['services'] }) {
  const { namespace } = box;
  const metadata = { name: namespace };
  const policy = {
    matchConstraints: {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources }],
    },
    validations: [{ expression }],
    ...(params && { paramKind: { apiVersion: params.apiVersion, kind: params.kind } }),
  };
  const binding = {
    policyName: namespace,
    validationActions: ['Deny'],
    ...(params && { paramRef: { name: params.metadata.name, namespace, parameterNotFoundAction: 'Allow' } }),
  };
  afterTest(() =>
    kubectl([
      'delete',
      'validatingadmissionpolicybindings,validatingadmissionpolicies',
      namespace,
      '--ignore-not-found',
    ]),
  );
  await box.apply([
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: policy },
    { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec: binding },
  ]);
  await until(() =>
    box.apply(denied, '--dry-run=server').then(
      () => false,
      ({ stderr }) => stderr.includes('failed expression'),
    ),
  );
}
