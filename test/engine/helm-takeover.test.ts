import assert from 'node:assert/strict';
import {
  CHART,
  configMap,
  deployment,
  helmRecordsOf,
  helmUpgrade,
  hookJob,
  isClaimedByHelm,
  secret,
  service,
  simulate,
} from '../sim/harness.js';
import { contentsOf, forbidden } from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { concurrencyOf, ends, errorsOf, podsOf, writeLog } from './support.js';

const TAKE_OVER = { ...CHART, takeOverHelm: true };
const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };

const common = (web = {}) => [
  secret('database'),
  deployment('web', { secrets: ['database'], ...web }),
  service('web'),
  hookJob('seed', 'post-install'),
  hookJob('migrate', 'pre-upgrade'),
];
const underHelm = () => [
  configMap('settings', { MODE: 'live', DROPPED: 'yes' }),
  configMap('dropped'),
  configMap('kept', undefined, KEEP),
  ...common({ labels: { dropped: 'yes' } }),
];
const chart = (web = {}) => [configMap('settings'), ...common(web)];

/** Gives the pods of a release with two revisions. */
async function installWithHelm(sim) {
  helmUpgrade(sim.cluster, underHelm());
  helmUpgrade(sim.cluster, underHelm());
  await sim.sleep(10_000);
  return podsOf(sim, 'web');
}

const revisionsOf = (sim) => helmRecordsOf(sim.cluster).map(({ metadata }) => Number(metadata.labels.version));
const copiesOf = (sim) => contentsOf(sim).filter((key) => key.startsWith('Secret/davit-helm-'));

function assertTakenOver(sim, message?) {
  const { get, list } = sim.cluster;
  const isHelms = (it) => isClaimedByHelm(it) || it.metadata.managedFields?.some(({ manager }) => manager === 'helm');
  const found = {
    settings: get('ConfigMap', 'settings').data,
    labels: Object.keys(get('Deployment', 'web').metadata.labels ?? {}),
    left: ['dropped', 'kept'].filter((name) => get('ConfigMap', name)),
    helms: ['ConfigMap', 'Secret', 'Service', 'Deployment']
      .flatMap(list)
      .flatMap((it) => (isHelms(it) ? it.metadata.name : [])),
    copies: copiesOf(sim).length,
    seed: get('Job', 'seed'),
  };
  const expected = { settings: { MODE: 'live' }, labels: [], left: ['kept'], helms: [], copies: 1, seed: undefined };
  assert.deepEqual({ message, ...found }, { message, ...expected });
}

describe('the takeover of a Helm release', () => {
  it('writes nothing without --take-over-helm', () =>
    simulate(async (sim) => {
      await installWithHelm(sim);
      const { writes, intercept } = writeLog();
      const run = ends('failure', await sim.deploy(chart(), { ...CHART, intercept }));
      assert.match(errorsOf(run), /Pass --take-over-helm/);
      assert.deepEqual(writes, []);
    }));

  for (const flags of [{}, { serverSide: true }]) {
    it(`is finished by the same command after a kill at any request, with ${JSON.stringify(flags)}`, () =>
      atEveryRequest((point) =>
        simulate(async (sim) => {
          const [options, message] = [{ ...TAKE_OVER, ...flags }, `killed at request ${point}`];
          const pods = await installWithHelm(sim);
          const migrations = concurrencyOf(sim, 'migrate');
          const run = await stopAt(sim, { point }, 'deploy', chart(), options);
          await sim.sleep(1000);
          // Helm's records go only when nothing else is left to do.
          if (revisionsOf(sim).length < 2) {
            assert.ok(!sim.cluster.get('ConfigMap', 'dropped'), message);
            assert.ok(sim.cluster.get('Job', 'migrate').status.succeeded, message);
            assert.equal(copiesOf(sim).length, 1, message);
            assert.notDeepEqual(revisionsOf(sim), [1], message);
          }

          ends('success', run.result ? run : await sim.deploy(chart(), options));
          assertTakenOver(sim, message);
          assert.deepEqual([podsOf(sim, 'web'), migrations.most], [pods, 1], message);
          return run;
        }),
      ));
  }

  it('is finished by the same command after a kill during any wait', async () => {
    const newer = chart({ image: 'shop:2', readyAfterMs: 1500 });
    for (let [ms, hasEnded] = [100, false]; !hasEnded; ms += 400) {
      await simulate(async (sim) => {
        await installWithHelm(sim);
        const run = sim.start('deploy', newer, TAKE_OVER);
        await sim.sleep(ms);
        hasEnded = run.ended;
        run.kill();
        if (revisionsOf(sim).length < 2) assert.ok(!sim.cluster.get('ConfigMap', 'dropped'), `killed after ${ms} ms`);
        ends('success', await sim.deploy(newer, TAKE_OVER));
        assertTakenOver(sim, `killed after ${ms} ms`);
      });
    }
  });

  for (const status of ['deployed', 'pending-upgrade']) {
    it(`fails, and keeps the records, if a revision that is ${status} appears meanwhile`, () =>
      simulate(async (sim) => {
        await installWithHelm(sim);
        const run = sim.start('deploy', chart(), TAKE_OVER);
        await sim.until(() => sim.cluster.get('Job', 'migrate'));
        const late = configMap('late');
        helmUpgrade(sim.cluster, [...underHelm(), late], { status, written: [late] });
        assert.match(errorsOf(ends('failure', await run.done)), /Helm changed its release during the takeover/);
        assert.deepEqual(revisionsOf(sim), [1, 2, 3]);

        const again = await sim.deploy(chart(), TAKE_OVER);
        if (status === 'deployed') {
          ends('success', again);
          assertTakenOver(sim);
        } else {
          assert.match(errorsOf(ends('failure', again)), /is pending-upgrade/);
          assert.deepEqual(revisionsOf(sim), [1, 2, 3]);
        }
      }));
  }

  it('does not report success if Helm begins an upgrade while its records are being retired', () =>
    simulate(async (sim) => {
      await installWithHelm(sim);
      const intercept = ({ verb, name }, perform) => {
        if (verb === 'create' && name.startsWith('davit-helm-'))
          helmUpgrade(sim.cluster, underHelm(), { status: 'pending-upgrade', written: [] });
        return perform();
      };
      const run = ends('failure', await sim.deploy(chart(), { ...TAKE_OVER, intercept }));
      assert.match(errorsOf(run), /Helm changed its release/);
      assert.ok(revisionsOf(sim).includes(3));
    }));

  for (const flags of [{}, { rollbackOnFailure: true }, { pruneEarly: true }]) {
    it(`keeps the records when it fails, and the next deploy finishes it, with ${JSON.stringify(flags)}`, () =>
      simulate(async (sim) => {
        const pods = await installWithHelm(sim);
        ends('failure', await sim.deploy(chart({ image: 'missing:2' }), { ...TAKE_OVER, ...flags }));
        assert.deepEqual([revisionsOf(sim), copiesOf(sim)], [[1, 2], []]);
        if (!flags.pruneEarly) assert.ok(sim.cluster.get('ConfigMap', 'dropped'));
        if (flags.rollbackOnFailure) {
          assert.deepEqual(podsOf(sim, 'web'), pods);
          assert.equal(sim.cluster.get('ConfigMap', 'settings').data.DROPPED, 'yes');
        }
        assert.match(errorsOf(ends('failure', await sim.deploy(chart(), CHART))), /Pass --take-over-helm/);

        ends('success', await sim.deploy(chart(), { ...TAKE_OVER, ...flags }));
        assertTakenOver(sim);
        assert.deepEqual(podsOf(sim, 'web'), pods);
      }));
  }

  it('fails if a record cannot be deleted, and keeps the one that says what is live', () =>
    simulate(async (sim) => {
      await installWithHelm(sim);
      const intercept = (call, perform) =>
        call.verb === 'delete' && call.name.endsWith('.v1') ? Promise.reject(forbidden(call)) : perform();
      const run = ends('failure', await sim.deploy(chart(), { ...TAKE_OVER, intercept }));
      assert.match(errorsOf(run), /"helm uninstall shop" would still delete the application/);
      assert.deepEqual(revisionsOf(sim), [1, 2]);
      ends('success', await sim.deploy(chart(), TAKE_OVER));
      assertTakenOver(sim);
    }));

  it('removes what a failed Helm upgrade has added, and keeps what a person has', () =>
    simulate(async (sim) => {
      await installWithHelm(sim);
      const written = [configMap('settings', { MODE: 'live', DROPPED: 'yes', TRIED: 'yes' }), configMap('tried')];
      helmUpgrade(sim.cluster, [...written, configMap('never-written'), ...common()], { status: 'failed', written });
      sim.cluster.update('Service', 'web', (it) => void Object.assign(it.metadata.labels, { team: 'a' }), 'alice');

      ends('success', await sim.deploy(chart(), TAKE_OVER));
      assertTakenOver(sim);
      assert.equal(sim.cluster.get('ConfigMap', 'tried'), undefined);
      assert.deepEqual(sim.cluster.get('Service', 'web').metadata.labels, { team: 'a' });
    }));

  it('leaves what the chart has dropped to a later deploy under --no-prune', () =>
    simulate(async (sim) => {
      await installWithHelm(sim);
      ends('success', await sim.deploy(chart(), { ...TAKE_OVER, prune: false }));
      assert.ok(sim.cluster.get('ConfigMap', 'dropped'));
      ends('success', await sim.deploy(chart(), CHART));
      assertTakenOver(sim);
    }));
});
