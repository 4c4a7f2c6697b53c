import assert from 'node:assert/strict';
import { UnreachableError } from '../../src/kube/errors.js';
import { asHook, CHART, configMap, deployment, hookJob, secret, simulate } from '../sim/harness.js';
import { damageHeader, forbidden, onRecord } from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { concurrencyOf, ends, warningsOf } from './support.js';

const shop = (web = {}, name = 'web') => [
  hookJob('schema', 'pre-install'),
  configMap(`${name}-settings`),
  deployment(name, web),
  hookJob('seed', 'post-install'),
  hookJob('migrate', 'pre-upgrade'),
];
const withoutHooks = (web = {}, name = 'web') => [configMap(`${name}-settings`), deployment(name, web)];
const BROKEN = { image: 'missing:1' };

/** Deploys, and gives the names of the Jobs that it created. */
async function hooksRunBy(sim, objects, options = {}, status = 'success') {
  const created = [];
  const stop = sim.cluster.onChange(({ type, object, actor }) => {
    const isOwn = actor === sim.runs.at(-1).name;
    if (isOwn && type === 'added' && object.kind === 'Job') created.push(object.metadata.name);
  });
  ends(status, await sim.deploy(objects, options));
  stop();
  return created;
}

function applyWithKubectl({ cluster }, objects) {
  for (const object of objects) {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) };
    cluster.create({ ...object, metadata: { ...object.metadata, annotations } }, 'kubectl-client-side-apply');
  }
}

describe('a first deploy', () => {
  for (const [input, options] of Object.entries({ 'a pipe': {}, 'a chart': CHART })) {
    describe(`of ${input}`, () => {
      it('that is killed at any request is finished by its retry, and the seed runs exactly once', () =>
        atEveryRequest((point) =>
          simulate(async (sim) => {
            const message = `killed at request ${point}`;
            const seeds = concurrencyOf(sim, 'seed');
            const run = await stopAt(sim, { point }, 'deploy', shop(), options);
            if (!run.result) {
              await sim.sleep(1000);
              const expected = sim.cluster.get('Job', 'seed') ? ['migrate'] : ['schema', 'seed'];
              assert.deepEqual(await hooksRunBy(sim, shop(), options), expected, message);
            }
            assert.deepEqual(await hooksRunBy(sim, shop(), options), ['migrate'], message);
            assert.equal(seeds.started, 1, message);
            return run;
          }),
        ));

      it('stays the first through failures, and a failed upgrade does not bring it back', () =>
        simulate(async (sim) => {
          const short = { ...options, history: 1 };
          assert.deepEqual(await hooksRunBy(sim, shop(BROKEN), short, 'failure'), ['schema']);
          assert.deepEqual(await hooksRunBy(sim, shop(BROKEN), short, 'failure'), ['schema']);
          assert.deepEqual(await hooksRunBy(sim, shop(), short), ['schema', 'seed']);
          assert.deepEqual(await hooksRunBy(sim, shop(BROKEN), short, 'failure'), ['migrate']);
          assert.deepEqual(await hooksRunBy(sim, shop(), short), ['migrate']);
        }));

      it('comes again after the set has been deleted', () =>
        simulate(async (sim) => {
          ends('success', await sim.deploy(shop(), options));
          ends('success', await sim.delete({ yes: true }));
          assert.deepEqual(await hooksRunBy(sim, shop(), options), ['schema', 'seed']);
        }));
    });
  }

  for (const gapMs of [0, 100, 1500]) {
    it(`runs the seed once and keeps its generated password, if another starts ${gapMs} ms later`, () =>
      simulate(async (sim) => {
        let generated = 0;
        const chart = ({ lookup }) => {
          const fresh = secret('database', { PASSWORD: `generated-${++generated}` });
          const data = lookup('Secret', 'database')?.data ?? fresh.data;
          return [{ ...fresh, data }, ...shop({ secrets: ['database'] })];
        };
        const passwords = new Set();
        sim.cluster.onChange(
          ({ object }) => object.metadata.name === 'database' && passwords.add(object.data.PASSWORD),
        );
        const [seeds, migrations] = [concurrencyOf(sim, 'seed'), concurrencyOf(sim, 'migrate')];

        const first = sim.deploy(chart, CHART);
        await sim.sleep(gapMs);
        for (const run of await Promise.all([first, sim.deploy(chart, CHART)])) ends('success', run);
        assert.deepEqual([seeds.started, migrations.started, passwords.size], [1, 1, 1]);
      }));
  }

  it('keeps a password that the chart renders only on an install', () =>
    simulate(async (sim) => {
      const chart = ({ isUpgrade }) => [...(isUpgrade ? [] : [asHook(secret('root'), 'pre-install')]), ...shop()];
      ends('success', await sim.deploy(chart, CHART));
      const root = sim.cluster.get('Secret', 'root');
      ends('success', await sim.deploy(chart, CHART));
      assert.equal(sim.cluster.get('Secret', 'root'), root);
    }));
});

describe('a seed does not run on a live application', () => {
  const succeed = async (sim, objects, options = {}) => ends('success', await sim.deploy(objects, options));
  const fail = async (sim, objects, options = {}) => ends('failure', await sim.deploy(objects, options));
  const refuse = onRecord((call) => Promise.reject(forbidden(call)));

  /** Each makes the application live, and gives the options of the deploy that must not seed it. */
  const CASES = {
    'that kubectl applied': async (sim) => applyWithKubectl(sim, withoutHooks()),
    'that kubectl applied under other names': async (sim) => applyWithKubectl(sim, withoutHooks({}, 'old')),
    'whose objects are all renamed': async (sim, options) => void (await succeed(sim, shop({}, 'old'), options)),
    'that had no hooks so far': async (sim, options) => void (await succeed(sim, withoutHooks(), options)),
    async 'with --history 0'(sim, options) {
      await succeed(sim, shop(), { ...options, history: 0 });
      return { history: 0 };
    },
    async 'whose history cannot be read'(sim, options) {
      await succeed(sim, shop(), options);
      return refuse;
    },
    async 'whose success has a damaged header, after a failed first deploy'(sim, options) {
      await fail(sim, shop(BROKEN), options);
      await succeed(sim, shop(), options);
      damageHeader(sim, 2);
    },
    async 'whose success was deployed with --history 0, after a failed first deploy'(sim, options) {
      await fail(sim, shop(BROKEN), options);
      await sim.sleep(5000);
      await succeed(sim, shop(), { ...options, history: 0 });
    },
    async 'whose success could not be recorded, after a failed first deploy'(sim, options) {
      await fail(sim, shop(BROKEN), options);
      await sim.sleep(5000);
      const refuseWrites = (call, perform) =>
        ['get', 'list'].some((it) => call.verb.startsWith(it)) ? perform() : Promise.reject(forbidden(call));
      await succeed(sim, shop(), { ...options, ...onRecord(refuseWrites) });
    },
    async 'whose first deploy succeeded, and could not close its record'(sim, options) {
      const refuseLate = (call, perform) =>
        sim.cluster.get('Job', 'seed') ? Promise.reject(forbidden(call)) : perform();
      await succeed(sim, shop(), { ...options, ...onRecord(refuseLate) });
    },
    async 'that kubectl repaired after a failed first deploy'(sim, options) {
      await fail(sim, shop(BROKEN), options);
      await sim.sleep(5000);
      const repair = ({ spec }) => void Object.assign(spec.template.spec.containers[0], { image: 'shop:1' });
      sim.cluster.update('Deployment', 'web', repair, 'kubectl-client-side-apply');
    },
  };
  for (const [input, options] of Object.entries({ 'a pipe': {}, 'a chart': CHART })) {
    for (const [name, makeLive] of Object.entries(CASES)) {
      // To an inventory, objects of other names that it has never listed are a neighbour's.
      if (options.chart && name.endsWith('under other names')) continue;
      it(`${name}, from ${input}`, () =>
        simulate(async (sim) => {
          const own = await makeLive(sim, options);
          await sim.sleep(5000);
          const flags = { ...options, ...own, allowMassPrune: true };
          assert.deepEqual(await hooksRunBy(sim, shop({ image: 'shop:2' }), flags), ['migrate']);
        }));
    }
  }

  it("after a neighbour's first deploy has failed, under --no-prune", () =>
    simulate(async (sim) => {
      await succeed(sim, shop(), { prune: false });
      await fail(sim, [deployment('blog', BROKEN), hookJob('blog-seed', 'post-install')], { prune: false });
      assert.deepEqual(await hooksRunBy(sim, shop(), { prune: false }), ['migrate']);
    }));

  it('whose objects cannot be read at first, and the deploy says why', () =>
    simulate(async (sim) => {
      applyWithKubectl(sim, [deployment('web')]);
      let isRefusing = true;
      const intercept = ({ kind }, perform) =>
        isRefusing && kind === 'Deployment' ? Promise.reject(new UnreachableError('No answer.')) : perform();
      const onEvent = ({ level }) => {
        if (level === 'warning') isRefusing = false;
      };
      assert.deepEqual(await hooksRunBy(sim, shop(), { intercept, onEvent }), ['migrate']);
      assert.match(
        warningsOf(sim.runs.at(-1))[0].message,
        /counts as an upgrade, because Deployment\/web could not be/,
      );
    }));
});
