// Work is measured by how often the input is read, which is the same on every machine.
import assert from 'node:assert/strict';
import { builtInSchema } from '../../src/apply/merge/client-side.js';
import { sameFieldIn } from '../../src/apply/merge/differences.js';
import { covers, touches } from '../../src/apply/merge/field-set.js';
import { clearEmptiedMappings, simulateApply } from '../../src/apply/merge/simulate-apply.js';
import { threeWayMerge } from '../../src/apply/merge/three-way.js';
import { withoutPaths } from '../../src/apply/merge/values.js';
import { configAftermath } from '../../src/engine/aftermath/configuration.js';
import { refOf } from '../../src/model/object.js';
import { buildGraph } from '../../src/plan/graph/graph.js';
import { holdsTheSetGuard } from '../../src/plan/guards/cascade.js';
import { hideDecrypted } from '../../src/plan/hide-decrypted.js';
import { trafficHints } from '../../src/plan/traffic.js';
import { bodyOf } from '../../src/releases/body.js';
import { autoscaler, configMap, deployment, job, server, service } from '../support/objects.js';
import { applied, changeOf, declared, ownedBy, planOf, typeFor } from '../support/planning.js';

/** `work` gets a size, and a function that copies a value so that the reads of its fields are counted. */
function readsOf(work, size) {
  let reads = 0;
  function counted(value) {
    if (typeof value !== 'object' || value === null) return value;
    const copy = Array.isArray(value) ? [] : {};
    for (const [key, item] of Object.entries(value)) {
      let inner = counted(item);
      const get = () => {
        reads++;
        return inner;
      };
      Object.defineProperty(copy, key, { get, set: (it) => (inner = it), enumerable: true, configurable: true });
    }
    return copy;
  }
  work((make) => Array.from({ length: size }, (_, i) => make(i)), counted);
  return reads;
}

const schema = builtInSchema(typeFor(deployment('web')));
const withEnv = (env, rest) => deployment('web', { containers: server({ env, ...rest }) });
const variable = (prefix) => (i) => ({ name: `${prefix}${i}`, value: 'v' });
const port = (i) => ({ port: i, protocol: 'TCP' });
const ownedPorts = (many) => ({
  'f:ports': Object.fromEntries(
    many((i) => [`k:${JSON.stringify(port(i))}`, { '.': {}, 'f:port': {}, 'f:protocol': {} }]),
  ),
});
const reading = (name) => server({ envFrom: [{ configMapRef: { name } }] });

const CASES = {
  'finding each variable in another version': (many, counted) => {
    const [from, to] = counted([withEnv(many(variable('A'))), withEnv(many(variable('A')).reverse())]);
    many((i) => sameFieldIn(to, from, ['spec', 'template', 'spec', 'containers', 0, 'env', i], schema));
  },
  'merging variables with those that others added': (many, counted) =>
    threeWayMerge({}, counted(withEnv(many(variable('A')))), counted(withEnv(many(variable('B')))), schema),
  'finding the owners of ports': (many, counted) => {
    const [ours, object] = [ownedPorts(many), counted({ ports: many(port) })];
    assert(covers(ours, object) && object.ports.every((item) => touches(ours, ['ports', { item }])));
    clearEmptiedMappings(object, simulateApply(object, object, { ours }), ours);
  },
  'removing a field of each item': (many, counted) => withoutPaths(many(port), counted(many((i) => [i, 'protocol']))),
  'hiding decrypted bindings in each object': (many, counted) => {
    const values = counted(many((i) => ({ value: `password-${i}` })));
    many((i) => hideDecrypted(undefined, configMap(`c${i}`), { values, isWhole: false }));
  },
  'storing the decrypted bindings that each object holds': (many, counted) => {
    const secrets = { values: counted(many((i) => ({ value: i ? `password-${i}.` : 'no' }))), isWhole: false };
    const { resources } = declared(...many((i) => configMap(`c${i}`, { a: `password-${i}.`, b: 'no' })));
    const body = bodyOf({ resources: resources.map((it) => ({ ...it, manifest: { secrets } })), filtered: [] }, 'shop');
    assert.deepEqual(
      Object.values(body.secrets)[7].values.map(({ value }) => value),
      ['no', 'password-7.'],
    );
  },
  'pairing Services with Deployments': (many, counted) => {
    const objects = counted(many((i) => [deployment(`w${i}`), service(`w${i}`)]).flat());
    const { resources } = declared(...objects);
    assert.equal(trafficHints(resources).length, objects.length / 2);
  },
  'pairing autoscalers with Deployments': (many, counted) =>
    planOf(counted(many((i) => [deployment(`w${i}`), autoscaler(`w${i}`)]).flat())),
  'checking each key that a pod names': (many, counted) => {
    const env = many((i) => ({ name: `E${i}`, valueFrom: { configMapKeyRef: { name: 'c', key: `k${i}` } } }));
    planOf(counted([configMap('c', Object.fromEntries(many((i) => [`k${i}`, 'v']))), withEnv(env)]));
  },
  'checking whether what is pruned owns a part of the set': (many, counted) => {
    const changes = counted(many((i) => changeOf(configMap(`c${i}`), applied(configMap(`c${i}`)))));
    const owners = many((i) => applied(configMap(`owner${i}`)));
    const graph = buildGraph([...owners, ...owners.map((it, i) => applied(configMap(`owned${i}`), {}, ownedBy(it)))]);
    for (const owner of owners) holdsTheSetGuard(owner, changes, 'shop', graph);
  },
  'checking whether each pruned Job has ended': (many, counted) =>
    planOf([configMap('c')], counted(many((i) => applied(job(`j${i}`, 'true'))))),
  'finding who reads each changed ConfigMap after a failure': (many, counted) => {
    const history = (before, written) => ({ change: { ref: refOf(before) }, before, written, result: {} });
    const all = many((i) =>
      history({ ...deployment(`w${i}`), spec: { template: { spec: counted({ containers: [reading(`c${i}`)] }) } } }),
    );
    many((i) => configAftermath(history(configMap(`c${i}`), configMap(`c${i}`, { key: 'new' })), all, new Map()));
  },
};

describe('ten times the input', () => {
  for (const [what, work] of Object.entries(CASES)) {
    it(`is about ten times the work for ${what}`, () => {
      const growth = readsOf(work, 200) / readsOf(work, 20);
      assert(growth < 12, `it is ${growth.toFixed(1)} times`);
    });
  }
});
