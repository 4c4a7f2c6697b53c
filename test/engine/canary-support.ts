// Releases and observations that the tests of the canary share.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { isTemporary } from '../sim/canary.js';
import { isRecord, migration, service, simulate } from '../sim/harness.js';
import { recorded, running, shop, version } from './release-support.js';
import { ends } from './support.js';

export const CANARY = { canary: '10%,50%', canaryForMs: 10_000 };
export const ONE_STEP = { canary: '1', canaryForMs: 10_000 };
const KINDS = ['ConfigMap', 'Secret', 'Service', 'Deployment', 'ReplicaSet', 'Job', 'Pod'];

/** Version `n` of an application with a Service. The options are the Deployment's. */
export const app = (n, web = {}) => [...shop(n, { replicas: 2, probe: true, ...web }), service('web')];
export const check = (options = {}) => migration('smoke', { kind: 'Job', phase: 'canary', ...options });
export const migrate = (n, options = {}) =>
  migration('migrate', { kind: 'Job', image: `shop:${n}`, secrets: ['database'], ...options });

/** Runs the body once the first version has been deployed. */
export function afterFirstRelease(body, { objects = app(1), options = {}, seed = 1 } = {}) {
  return simulate(
    async (sim) => {
      ends('success', await sim.deploy(objects, options));
      return body(sim);
    },
    { seed },
  );
}

/** The `Kind/name` of all that a canary has made, with its ReplicaSets and pods. */
export function remainsOf(sim) {
  return KINDS.flatMap(sim.cluster.list)
    .filter((it) => isTemporary(it) || it.metadata.name.includes('-canary'))
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`);
}

/** Nothing temporary exists, once the pods have had the time to stop. */
export async function assertNothingRemains(sim, message?) {
  assert.deepEqual(KINDS.flatMap(sim.cluster.list).filter(isTemporary), [], message);
  await sim.sleep(5000);
  assert.deepEqual(remainsOf(sim), [], message);
}

export const withoutRandom = (text) => text.replace(/(-canary(-\d)?)-\w{5,}/g, '$1-*');

/** Collects what commands change from now on, as in `added Deployment/web-canary`, apart from the lock and the history. */
export function changesFrom(sim) {
  const changes = [];
  sim.cluster.onChange(({ type, object, actor }) => {
    if (/^(deploy|rollback|delete)-/.test(actor) && object.kind !== 'Lease' && !isRecord(object))
      changes.push(withoutRandom(`${type} ${object.kind}/${object.metadata.name}`));
  });
  return changes;
}

/** Collects each size that a Deployment has from now on. */
export function sizesOf(sim, name) {
  const sizes = [];
  sim.cluster.onChange(({ object: { kind, metadata, spec }, previous }) => {
    if (kind === 'Deployment' && metadata.name === name && spec.replicas !== previous?.spec.replicas)
      sizes.push(spec.replicas);
  });
  return sizes;
}

export const stepsOf = ({ events }) =>
  events.filter(({ type }) => type === 'canary').map(({ state, step }) => `${state} ${step}`);

export const noticesOf = ({ events }) =>
  events.flatMap(({ type, message }) => (type === 'notice' ? message : [])).join('\n');

/** Resolves once the twin's pods are ready at a step. */
export const untilHeld = (sim, run, step = 1) =>
  sim.until(() => {
    const start = run.events.findIndex((it) => it.type === 'canary' && it.step === step);
    return start >= 0 && run.events.slice(start).some(({ type, verdict }) => type === 'verdict' && verdict === 'ready');
  });

/** Deploys a release whose canary has to fail, and asserts that this costs the first version nothing. Gives the run. */
export async function failsInCanary(
  sim,
  objects,
  { meanwhile = async (_run) => {}, status = 'failure', ...options } = {},
) {
  const versions = () => [sim.cluster.get('Deployment', 'web'), ...['ConfigMap', 'Secret'].flatMap(sim.cluster.list)];
  const before = versions().filter((it) => /^(web|settings|database)$/.test(it.metadata.name));
  const started = sim.start('deploy', objects, { ...CANARY, ...options });
  await meanwhile(started);
  const run = ends(status, await started.done);
  assert.equal(running(sim), version(1));
  for (const it of before) assert.ok(isDeepStrictEqual(it, sim.cluster.get(it.kind, it.metadata.name)), it.kind);
  assert.deepEqual([run.result.canary.passed, run.result.canary.removed], [false, true]);
  assert.deepEqual(recorded(sim), ['1 success', `2 ${status}`]);
  await assertNothingRemains(sim);
  return run;
}

/** The results that did not pass, as in `Deployment/web-canary failed CrashLoop`. */
export const blamed = ({ result }) =>
  result.resources
    .filter(({ verdict, action }) => ['failed', 'timed-out'].includes(verdict) || action === 'failed')
    .map(({ kind, name, verdict, action, reason }) => withoutRandom(`${kind}/${name} ${verdict ?? action} ${reason}`));
