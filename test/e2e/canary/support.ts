import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { annotated, configMap, container, deployment, job, podSpec, service } from '../../support/objects.js';
import { releaseBox } from '../releases/support.js';

const CANARY_OF = 'state.davit/canary-of';
const SERVE = `
  [ "$MODE" != broken ] || { echo "fatal: MODE is broken"; exit 1; }
  echo "$RELEASE $MODE $HOSTNAME" >/tmp/index.html
  trap 'exit 1' TERM
  httpd -f -p 8080 -h /tmp & wait $!`;

const USES_SETTINGS = { envFrom: [{ configMapRef: { name: 'settings' } }] };

/** Its pods answer with their release, their setting and their name. `server` is spread over their container. */
export function web(release, { name = 'web', replicas = 1, server = {}, ...options } = {}) {
  const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 30 };
  const env = [{ name: 'RELEASE', value: `${release}` }];
  const containers = container('web', SERVE, { ...USES_SETTINGS, env, readinessProbe, ...server });
  return deployment(name, { release, containers, ...options, spec: { replicas, ...options.spec } });
}

export function shop(release, { mode = 'plain', ...options } = {}) {
  return [configMap('settings', { MODE: mode }), web(release, options), service('web')];
}

export const migration = job('migrate', '', {
  metadata: annotated({ phase: 'predeploy', run: 'on-change' }),
  pod: podSpec(container('main', 'echo "migrated in $MODE"', USES_SETTINGS)),
});

export const check = (script, options = {}) =>
  job('check', script, { metadata: annotated({ phase: 'canary' }), ...options });

/** A sandbox in which these manifests have been deployed. */
export async function running(manifests, ...flags) {
  const box = await releaseBox();
  exits(0, await box.deploy(manifests, ...flags));
  const temporary = (kinds = 'deployments,services,configmaps,secrets,jobs,pods') =>
    box.list(kinds, { labelSelector: CANARY_OF });
  const canaryPods = () => box.list('pods', { labelSelector: 'davit/track=canary' });
  /** Changes whenever the running Deployment or its configuration is written. */
  const versions = async () => [
    (await box.get('deployment/web')).metadata.generation,
    (await box.get('configmap/settings')).metadata.resourceVersion,
  ];
  async function assertRemoved() {
    assert.deepEqual(await temporary(), []);
    assert((await canaryPods()).every(({ metadata }) => metadata.deletionTimestamp));
  }
  return { ...box, temporary, canaryPods, versions, assertRemoved };
}

/** `['1: web 1/4 25%']`, a line for each share of each step that is in this state. */
export function stepsOf({ events }, state = 'started') {
  return events
    .filter((event) => event.type === 'canary' && event.state === state)
    .flatMap(({ step, shares }) =>
      shares.map(
        ({ deployment, pods, runningPods, percent }) =>
          `${step}: ${deployment.name} ${pods}/${pods + runningPods} ${percent}%`,
      ),
    );
}
