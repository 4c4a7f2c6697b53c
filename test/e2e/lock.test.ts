import assert from 'node:assert/strict';
import { account, rule } from '../support/account.js';
import { openApi, pathOf } from '../support/api.js';
import { afterTest } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { heldDeploy, isLease, lockHolders } from '../support/gates.js';
import { configMap } from '../support/objects.js';
import { faultProxy, inTurn } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const release = (version) => [configMap('settings', { version }), configMap(`only-${version}`)];
const versionIn = async (box) => (await box.get('configmap/settings'))?.data.version;
const QUEUEING = /waiting for the lock/;

describe('the lock', () => {
  it('leaves no Lease behind an uncontended deploy, good or bad', async () => {
    const box = await sandbox();
    const proxy = await faultProxy();
    exits(0, await box.start('deploy', release('a'), [], { env: proxy.env }).done);
    assert.equal(proxy.requests.filter((request) => request.write).findIndex(isLease), 0);
    exits(1, await box.deploy({ ...configMap('settings'), dta: {} }));
    assert.deepEqual(await box.names('leases'), []);
  });

  it('queues a second deploy, names the holder, and plans only once it has its turn', async () => {
    const box = await sandbox();
    const first = await heldDeploy(box, release('a'), [], { CI_JOB_URL: 'https://ci.example.com/jobs/17' });
    const second = box.start('deploy', release('b'));
    await second.printed(/waiting for the lock, held by https:\/\/ci\.example\.com\/jobs\/17/);
    assert.equal(await versionIn(box), undefined);
    first.resume();
    exits(0, await first.done);
    assert.equal(exits(0, await second.done).resource('ConfigMap/only-a').action, 'pruned');
    assert.equal(await versionIn(box), 'b');
    assert.deepEqual(await lockHolders(box), []);
  });

  it('ends with the whole state of one of several deploys that start together', async () => {
    const box = await sandbox();
    const versions = ['a', 'b', 'c'];
    const runs = await Promise.all(versions.map((version) => box.deploy(release(version))));
    for (const run of runs) if (!/Superseded/.test(run.stderr)) exits(0, run);
    const winner = await versionIn(box);
    exits(0, runs[versions.indexOf(winner)]);
    assert.deepEqual(await box.names('configmaps'), ['kube-root-ca.crt', `only-${winner}`, 'settings']);
  });

  it('exits 70 after --lock-timeout, and leaves the holder its lock', async () => {
    const box = await sandbox();
    const first = await heldDeploy(box, release('a'));
    const second = exits(70, await box.deploy(release('b'), '--lock-timeout=1s'));
    assert.match(second.stderr, /still holds the lock after 1s: .*pid \d+.*--lock-timeout/);
    assert.equal((await lockHolders(box)).length, 1);
    first.resume();
    exits(0, await first.done);
    assert.equal(await versionIn(box), 'a');
  });

  it('does not put an older release over one that started later', async () => {
    const box = await sandbox();
    const first = await heldDeploy(box, release('a'));
    const older = box.start('deploy', release('b'));
    await older.printed(QUEUEING);
    older.kill('SIGSTOP');
    const newer = box.start('deploy', release('c'));
    await newer.printed(QUEUEING);
    first.resume();
    exits(0, await newer.done);
    older.kill('SIGCONT');
    assert.match(exits(1, await older.done).stderr, /Superseded/);
    assert.equal(await versionIn(box), 'c');
  });

  it('holds up neither other sets, nor diff, watch or --lock off', async () => {
    const box = await sandbox();
    const member = (name) => configMap(name, {}, { labels: { set: name } });
    await box.apply(configMap('settings'));
    const holder = await heldDeploy(box, release('a'));
    const impatient = '--lock-timeout=0';
    const runs = await Promise.all([
      box.deploy(member('one'), '--selector=set=one', impatient),
      box.deploy(member('two'), '--inventory=record', impatient),
      box.deploy(member('three'), '--lock=off', '--no-prune', impatient),
      box.start('diff', release('b'), ['--no-prune', impatient]).done,
      box.start('watch', configMap('settings')).done,
    ]);
    for (const run of runs) assert.doesNotMatch(exits(0, run).stderr, QUEUEING);
    assert.equal((await lockHolders(box)).length, 1);
    holder.resume();
    exits(0, await holder.done);
  });

  it('is taken and released although the answers are lost', async () => {
    const box = await sandbox();
    const writes = inTurn(
      (request) => request.write && isLease(request),
      { status: 503 },
      { lose: true },
      { lose: 500 },
    );
    const proxy = await faultProxy({ decide: writes });
    const run = exits(0, await box.start('deploy', release('a'), [], { env: proxy.env }).done);
    assert.equal(writes.left(), 0);
    assert.doesNotMatch(run.stderr, /lock/);
    assert.deepEqual(await box.names('leases'), []);
  });

  it('is required, warned about or not asked for where Leases are forbidden', async () => {
    const box = await sandbox();
    const { env } = await account(box, [rule('get list create patch delete', 'configmaps')]);
    const deploy = (...flags) => box.start('deploy', release('a'), flags, { env }).done;

    assert.match(exits(1, await deploy('--lock=required')).stderr, /\["leases"\]\n.*\["create", "get", "patch"\]/);
    assert.equal(await versionIn(box), undefined);
    assert.match(exits(0, await deploy()).stderr, /Going on without it/);
    assert.doesNotMatch(exits(0, await deploy('--lock=off')).stderr, /lock/);
  });

  it('is required or warned about where an admission policy denies Leases, whatever its status code', async () => {
    const [box, request] = await Promise.all([sandbox(), openApi()]);
    const name = box.namespace;
    const add = async (plural, spec) => {
      const path = `/apis/admissionregistration.k8s.io/v1/${plural}`;
      await request('POST', path, { metadata: { name }, spec });
      afterTest(() => request('DELETE', `${path}/${name}`));
    };
    const leases = { apiGroups: ['coordination.k8s.io'], apiVersions: ['v1'], resources: ['leases'] };
    await add('validatingadmissionpolicies', {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
        resourceRules: [{ ...leases, operations: ['CREATE'] }],
      },
      validations: [
        {
          expression: "object.metadata.name == 'davit-namespace'",
          message: 'no owner',
          reason: 'RequestEntityTooLarge',
        },
        { expression: 'false', message: 'no owner' },
      ],
    });
    await add('validatingadmissionpolicybindings', { policyName: name, validationActions: ['Deny'] });
    const probe = () => request('POST', `${pathOf(name, 'leases')}?dryRun=All`, { metadata: { name: 'probe' } });
    await until(() =>
      probe().then(
        () => false,
        (error) => error.message.includes('no owner'),
      ),
    );

    const { stderr } = exits(1, await box.deploy(release('a'), '--lock=required'));
    assert.match(stderr, /The lock could not be taken: .*no owner\. Exempt the Lease/);
    assert.equal(await versionIn(box), undefined);
    // The first Lease gets 422, and that of another set 413.
    for (const flags of [[], ['--inventory=record']])
      assert.match(exits(0, await box.deploy(release('a'), ...flags)).stderr, /no owner.*Going on without it/);
  });
});
