import { configMap, container, deployment, job, podSpec, role, secret, service } from '../test/support/objects.js';

const RBAC = 'rbac.authorization.k8s.io';

/** Ten objects, with three pods. A new release changes the configuration and rolls all pods. */
export function application(release: number) {
  const pod = { serviceAccountName: 'shop' };
  const jobTemplate = {
    spec: { template: { spec: podSpec(container('report', 'true'), { restartPolicy: 'Never' }) } },
  };
  return [
    configMap('settings', { release: `${release}` }),
    secret('database', { password: 'benchmark-password' }),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'shop' } },
    role('shop'),
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: { name: 'shop' },
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'shop' },
      subjects: [{ kind: 'ServiceAccount', name: 'shop' }],
    },
    deployment('web', { release, pod, spec: { replicas: 2 } }),
    deployment('worker', { release, pod }),
    service('web'),
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
    },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { name: 'report' },
      spec: { schedule: '0 0 29 2 *', jobTemplate },
    },
  ];
}

/** The application, and a Job that has to succeed before its Deployments change. For Helm that is a hook. */
export function withMigration(release: number) {
  const annotations = { 'davit/phase': 'predeploy', 'helm.sh/hook': 'pre-install,pre-upgrade' };
  return [...application(release), job('migrate', `echo migrated to ${release}`, { metadata: { annotations } })];
}

/** Equal numbers of ConfigMaps, Secrets, headless Services and Deployments of zero replicas. A release changes all. */
export function many(amount: number) {
  return (release: number) =>
    Array.from({ length: amount / 4 }, (_, i) => [
      configMap(`part-${i}`, { release: `${release}` }),
      secret(`part-${i}`, { token: `token-${i}-${release}` }),
      service(`part-${i}`, { clusterIP: 'None', ports: [{ port: 8000 + release }] }),
      deployment(`part-${i}`, { release, spec: { replicas: 0 } }),
    ]).flat();
}
