// Random sets whose references are known by construction, so that the graph is not checked against itself.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { buildLiveGraph } from '../../src/plan/graph/live.js';
import { deleteWaves } from '../../src/plan/order/delete-order.js';
import {
  autoscaler,
  configMap,
  crd,
  dependingOn,
  deployment,
  ingress,
  role,
  roleBinding,
  secret,
  service,
  serviceAccount,
  taskPod,
  tokenFor,
  webhookConfiguration,
} from '../support/objects.js';
import { applied, named, planOf } from '../support/planning.js';

const idOf = ({ kind, metadata, name = metadata?.name }) => `${kind}/${name}`;
const podUsing = (n) => ({
  serviceAccountName: n,
  volumes: [{ configMap: { name: n } }, { secret: { secretName: n } }],
});
const USED_BY_POD = (n) => [`ServiceAccount/${n}`, `ConfigMap/${n}`, `Secret/${n}`];

/** Each makes an object, and lists what that names, from its own name and another. No list names a later entry. */
const MAKERS = [
  (n) => [crd(`${n}.example.com`, 'Widget'), []],
  (n) => [configMap(n), []],
  (n) => [secret(n, {}), []],
  (n) => [serviceAccount(n), []],
  (n) => [role(n), []],
  (n) => [tokenFor(n), [`ServiceAccount/${n}`]],
  (n, m) => [roleBinding(n, m), [`Role/${n}`, `ServiceAccount/${m}`]],
  (n, m) => [
    named(`${m}.example.com/v1`, 'Widget', n, {}, { spec: { configMapRef: { name: m } } }),
    [`CustomResourceDefinition/widgets.${m}.example.com`, `ConfigMap/${m}`],
  ],
  (n, m) => [taskPod(n, '', { pod: podUsing(m) }), USED_BY_POD(m)],
  (n, m) => [deployment(n, { pod: podUsing(m) }), USED_BY_POD(m)],
  (n) => [service(n), []],
  (n) => [autoscaler(n), [`Deployment/${n}`]],
  (n, m) => [ingress(n, { tls: [{ secretName: m }] }), [`Service/${n}`, `Secret/${m}`]],
  (n, m) => [webhookConfiguration(n, { namespace: 'shop', service: m, resources: ['services'] }), [`Service/${m}`]],
];

const name = fc.constantFrom('a', 'b', 'c');
const entry = fc.record({
  maker: fc.nat(MAKERS.length - 1),
  own: name,
  other: name,
  dependsOn: fc.array(fc.nat(), { maxLength: 2 }),
});
const entries = fc.uniqueArray(entry, { selector: ({ maker, own }) => `${maker}${own}`, size: 'medium' });

/** With `anyDirection`, `depends-on` may contradict the references, the phases and itself. */
function setOf(drawn, { anyDirection = false } = {}) {
  const made = drawn.map(({ maker, own, other }) => MAKERS[maker](own, other));
  const ids = made.map(([object]) => idOf(object));
  const edges = [];
  const manifests = made.map(([object, names], i) => {
    const allowed = made.filter((_, j) => (anyDirection ? j !== i : drawn[j].maker < drawn[i].maker));
    const targets = allowed.length > 0 ? drawn[i].dependsOn.map((n) => allowed[n % allowed.length][0]) : [];
    edges.push(...[...names, ...targets.map(idOf)].filter((id) => ids.includes(id)).map((id) => [ids[i], id]));
    return targets.length > 0 ? dependingOn(object, targets) : object;
  });
  return { manifests, edges, ids };
}

const writesOf = ({ stages }) =>
  stages.flatMap(({ type, changes }) => (type === 'apply' ? [changes.map(({ ref }) => idOf(ref))] : []));
const position = (waves, id) => waves.findIndex((wave) => wave.includes(id));
const holds = (property) => fc.assert(fc.property(entries, property), { seed: 1, numRuns: 60 });

describe('for a random set', () => {
  it('each object is written once, after all that it names', () =>
    holds((drawn) => {
      const { manifests, edges, ids } = setOf(drawn);
      const plan = planOf(manifests);
      const waves = writesOf(plan);
      assert.deepEqual(plan.problems, []);
      assert.deepEqual(waves.flat().sort(), ids.toSorted());
      for (const [from, to] of edges) assert(position(waves, from) > position(waves, to), `${from} is not after ${to}`);
    }));

  it('the order does not depend on the order of the input', () =>
    holds((drawn) => {
      const { manifests } = setOf(drawn);
      const [first, second] = [manifests, manifests.toReversed()].map((input) =>
        writesOf(planOf(input)).map((wave) => wave.sort()),
      );
      assert.deepEqual(first, second);
    }));

  it('objects that name nothing in the set are written together with others of their kind', () =>
    holds((drawn) => {
      const { manifests, edges, ids } = setOf(drawn);
      const waves = writesOf(planOf(manifests));
      const free = ids.filter((id) => !edges.some(([from]) => from === id) && !id.includes('Webhook'));
      for (const a of free) {
        for (const b of free.filter((id) => id.split('/')[0] === a.split('/')[0]))
          assert.equal(position(waves, a), position(waves, b), `${a} and ${b}`);
      }
    }));

  it('no depends-on puts a migration after a workload, or before what its pod uses', () =>
    holds((drawn) => {
      const { manifests, ids } = setOf(drawn, { anyDirection: true });
      const plan = planOf(manifests);
      const waves = writesOf(plan);
      assert.deepEqual(waves.flat().sort(), ids.toSorted());
      for (const { message } of plan.problems) assert.match(message, /makes a cycle/);
      if (plan.problems.length > 0) return;
      for (const task of manifests.filter(({ kind }) => kind === 'Pod')) {
        const at = position(waves, idOf(task));
        for (const id of ids.filter((id) => id.startsWith('Deployment/'))) assert(position(waves, id) > at, id);
        for (const id of USED_BY_POD(task.spec.serviceAccountName)) assert(position(waves, id) < at, id);
      }
    }));

  it('each object is deleted once, before all that it names', () =>
    holds((drawn) => {
      const { manifests, edges, ids } = setOf(drawn);
      const prunes = manifests.map((object) => ({ object: applied(object) }));
      const waves = deleteWaves(prunes, buildLiveGraph({ objects: [] }, [], prunes)).map((wave) =>
        wave.map(({ prune }) => idOf(prune.object)),
      );
      assert.deepEqual(waves.flat().sort(), ids.toSorted());
      for (const [from, to] of edges)
        assert(position(waves, from) < position(waves, to), `${from} is not before ${to}`);
    }));
});
