// The sets that are recorded for each release. Each is named by SET, which is also the name of its namespace.
import {
  annotated,
  configMap,
  container,
  deployment,
  job,
  role,
  secret,
  service,
  taskPod,
} from '../support/objects.js';

const SET = '{{set}}';
const labels = { set: SET };
const marked = (directives = {}) => ({ labels, ...(Object.keys(directives).length > 0 && annotated(directives)) });
const onChange = { phase: 'predeploy', run: 'on-change' };
const withSidecar = {
  metadata: marked({ ...onChange, 'main-container': 'main' }),
  pod: { containers: [container('main', 'true'), container('proxy', 'exec sleep 3600')] },
};

const OBJECTS = [
  configMap('settings', { key: 'value' }, marked()),
  configMap('created', { key: 'value' }, marked({ 'deploy-method-override': 'create' })),
  configMap('replaced', { key: 'value' }, marked({ 'deploy-method-override': 'replace' })),
  secret('password', { password: 'not-a-real-one' }, marked()),
  deployment('web', { metadata: marked(), spec: { replicas: 0 } }),
  service('web', { selector: undefined }, marked()),
  job('plain', 'true', { metadata: marked() }),
  job('seed', 'true', { metadata: marked(onChange) }),
  taskPod('migrate', 'true', { metadata: marked(onChange) }),
];
const SIDECARS = [job('job-with-sidecar', '', withSidecar), taskPod('pod-with-sidecar', '', withSidecar)];
const BARE = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'bare' } };
const REPLACE_FORCE = configMap('forced', { key: 'value' }, marked({ 'deploy-method-override': 'replace-force' }));
const CLUSTER_ROLES = ['a', 'b'].map((name) => ({ ...role(`${SET}-${name}`, marked()), kind: 'ClusterRole' }));

const selector = ['--selector', `set=${SET}`];
const inventory = ['--inventory', 'inventory'];
const deploy = (flags, ...manifests) => ({ command: 'deploy', flags, manifests: [...OBJECTS, ...manifests] });
const globalDeploy = (flags) => ({
  command: 'global-deploy',
  flags: [...selector, ...flags],
  manifests: CLUSTER_ROLES,
});

/** The first manifest of each set is the one that stays when the others are pruned. */
export const SETS = {
  'namespace-client-side': deploy([], ...SIDECARS, BARE),
  'namespace-server-side': deploy(['--server-side'], ...SIDECARS, BARE),
  'namespace-replace-force': { command: 'deploy', flags: [], manifests: [OBJECTS[0], REPLACE_FORCE] },
  'selector-kubectl': deploy([...selector, '--engine', 'kubectl']),
  'selector-server-side': deploy([...selector, '--server-side', '--field-manager', 'ci']),
  'inventory-client-side': deploy(inventory),
  'inventory-kubectl-server-side': deploy([...inventory, '--server-side', '--engine', 'kubectl'], BARE),
  'global-client-side': globalDeploy([]),
  'global-server-side': globalDeploy(['--server-side']),
};
