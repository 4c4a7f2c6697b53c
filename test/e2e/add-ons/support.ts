// The parts that cluster add-ons have in common. Their pods run programs.mjs with the Node.js of this machine.
import { readFile } from 'node:fs/promises';
import { selfSigned } from '../../support/certificate.js';
import { afterTest, tempDir } from '../../support/cleanup.js';
import {
  configMap,
  deployment,
  IMAGE,
  job,
  service,
  serviceAccount,
  webhookConfiguration,
} from '../../support/objects.js';
import { kubectl, sandbox } from '../../support/sandbox.js';

const RBAC = 'rbac.authorization.k8s.io';
const HOST_PATHS = { node: [process.execPath, '/node'], lib: ['/lib', '/lib'], lib64: ['/lib64', '/lib64'] };
const CLUSTER_KINDS = 'validatingwebhookconfigurations,clusterrolebindings,clusterroles,ingressclasses,crds';
const source = (name) => readFile(new URL(name, import.meta.url), 'utf8');

export const REMOVE_ALL = ['--prune-data', '--allow-mass-prune'];

/** A sandbox for an add-on whose controller has these RBAC rules, and serves a webhook through the Service `controller`. */
export async function addOn(rules) {
  const box = await sandbox();
  const { namespace } = box;
  const group = `${namespace}.example.com`;
  const { cert, key } = await selfSigned(await tempDir(), 'controller', `DNS:controller.${namespace}.svc`);
  const labels = { 'add-on': namespace };
  const clusterWide = (object) => ({ ...object, metadata: { name: namespace, ...object.metadata, labels } });
  afterTest(() => kubectl(['delete', CLUSTER_KINDS, `--selector=add-on=${namespace}`, '--wait=false']));

  function podRunning(program, { env = {}, secret, ...rest }) {
    const all = { GROUP: group, NODE_EXTRA_CA_CERTS: '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt', ...env };
    const hostPaths = Object.entries(HOST_PATHS);
    const container = {
      name: 'main',
      image: IMAGE,
      command: ['/node', '/programs/programs.mjs', program],
      env: Object.entries(all).map(([name, value]) => ({ name, value: `${value}` })),
      envFrom: [{ secretRef: { name: secret } }],
      volumeMounts: [
        { name: 'programs', mountPath: '/programs' },
        ...hostPaths.map(([name, [, mountPath]]) => ({ name, mountPath, readOnly: true })),
      ],
      ...rest,
    };
    const volumes = [
      { name: 'programs', configMap: { name: 'programs' } },
      ...hostPaths.map(([name, [path]]) => ({ name, hostPath: { path } })),
    ];
    return { serviceAccountName: 'controller', containers: [container], volumes };
  }

  return {
    ...box,
    group,
    clusterWide,
    tls: { TLS_CRT: cert, TLS_KEY: key },
    caBundle: Buffer.from(cert).toString('base64'),
    deploy: (manifests, ...flags) => box.deploy([configMap('stays'), manifests], '--inventory', 'add-on', ...flags),
    /** The names of its cluster-scoped objects that still exist. */
    leftInCluster: () => kubectl(['get', CLUSTER_KINDS, `--selector=add-on=${namespace}`, '--output=name']),
    common: [
      configMap('programs', {
        'programs.mjs': await source('programs.mjs'),
        'runtime.mjs': await source('runtime.mjs'),
      }),
      serviceAccount('controller'),
      clusterWide({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', rules: rules(group) }),
      clusterWide({
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: namespace },
        subjects: [{ kind: 'ServiceAccount', name: 'controller', namespace }],
      }),
      service('controller', { ports: [{ port: 443, targetPort: 8443 }] }),
    ],
    webhook: (options) =>
      clusterWide(webhookConfiguration(namespace, { namespace, service: 'controller', group, ...options })),
    controller(program, { release, ...options }) {
      const readinessProbe = { tcpSocket: { port: 8443 }, periodSeconds: 1 };
      return deployment('controller', { release, pod: podRunning(program, { ...options, readinessProbe }) });
    },
    job: (name, program, { metadata, ...options }) => job(name, '', { metadata, pod: podRunning(program, options) }),
  };
}
