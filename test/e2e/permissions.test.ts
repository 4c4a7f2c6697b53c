import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { TYPES } from '../../src/model/resource-type.js';
import { account, rule } from '../support/account.js';
import { customKind } from '../support/custom-kind.js';
import { davit, exits } from '../support/davit.js';
import { configMap, deployment, job, secret, service, taskPod } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';
import { connected } from './kube/support.js';

const page = await readFile(new URL('../../docs/permissions.md', import.meta.url), 'utf8');
const DOCUMENTED = parse(/```yaml\n([^`]+)```/.exec(page)[1]).rules;

/** The documented rules, less these verbs on these resources. */
function without(denied) {
  return DOCUMENTED.flatMap(({ resources, verbs, apiGroups }) =>
    resources.map((resource) => ({
      apiGroups,
      resources: [resource],
      verbs: verbs.filter((verb) => !`${denied[resource]} ${denied['*']}`.split(' ').includes(verb)),
    })),
  ).filter(({ verbs }) => verbs.length > 0);
}

const predeploy = { annotations: { 'davit/phase': 'predeploy' } };
const shop = (release) => [
  configMap(`settings-${release}`),
  secret('database', { password: `password-${release}` }),
  job('migrate', `echo migrated to ${release}`, { metadata: predeploy }),
  deployment('web', { release }),
  service('web'),
];
const idle = (release) => [
  configMap(`settings-${release}`),
  deployment('web', { release, spec: { replicas: 0 } }),
  service('web'),
];
const warningsOf = ({ events }) => events.filter(({ level }) => level === 'warning').map(({ message }) => message);
const rulesAskedFor = ({ result }) => {
  assert.equal(result.errors.length, 1, JSON.stringify(result.errors));
  return parse(result.errors[0].message.replace(/.*\n/, ''));
};

async function deployer(rules) {
  const box = await sandbox();
  const user = await account(box, rules);
  const deploy = (manifests, ...flags) => box.start('deploy', manifests, flags, { env: user.env }).done;
  return { box, user, deploy };
}

describe('narrow permissions', () => {
  it('migrates, rolls out, prunes, rolls back and deletes with the documented Role', async () => {
    const { box, user, deploy } = await deployer(DOCUMENTED);
    exits(0, await deploy(shop(1), '--lock=required'));
    const run = exits(0, await deploy(shop(2), '--lock=required'));
    assert.match(run.stderr, /migrated to 2/);
    assert.deepEqual(await box.names('configmaps,leases'), ['kube-root-ca.crt', 'settings-2']);
    assert.equal(warningsOf(run).length, 1, run.stderr);
    assert.match(warningsOf(run)[0], /not pruned, since this account may not list them: .*Ingress/);

    const asUser = (command, ...flags) => davit([command, box.namespace, box.context, ...flags], { env: user.env });
    exits(0, await asUser('rollback', '--lock=required'));
    assert.deepEqual(await box.names('configmaps'), ['kube-root-ca.crt', 'settings-1']);
    exits(0, await asUser('status', '--exit-code'));
    exits(0, await asUser('delete', '--yes', '--lock=required'));
    assert.deepEqual(await box.names('configmaps,secrets,services,deployments,jobs,pods,leases'), ['kube-root-ca.crt']);
    assert.deepEqual(await box.records(), []);
  });

  it('sees changes to a Lease through a watch with the documented Role', async () => {
    const { box, user } = await deployer(DOCUMENTED);
    const cluster = await connected({ kubeconfig: user.kubeconfig });
    const stop = new AbortController();
    const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'lock' } };
    const seen = [];
    const handlers = {
      onSync: () => seen.push('list'),
      onChange: ({ metadata }) => seen.push(metadata.name),
    };
    const watching = cluster.watch(TYPES.lease, box.namespace, handlers, { signal: stop.signal });
    await Promise.race([watching, until(() => seen.length > 0)]);
    await box.apply(lease);
    await until(() => seen.length > 1).finally(() => stop.abort());
    assert.deepEqual(seen, ['list', 'lock']);
  });

  it('gives the rules that run and restart lack', async () => {
    const { box, user } = await deployer(without({ statefulsets: 'list' }));
    const lackedBy = async (command, ...flags) =>
      rulesAskedFor(
        exits(1, await davit([command, box.namespace, box.context, '-o', 'json', ...flags], { env: user.env })),
      );
    assert.deepEqual(await lackedBy('restart'), [rule('list', 'statefulsets', 'apps')]);
    assert.deepEqual(await lackedBy('run', '--template=console'), [rule('get', 'podtemplates')]);
  });

  it('lists every gap as a rule and writes nothing, and those rules are all that it takes', async () => {
    const denied = { configmaps: 'delete', deployments: 'patch list', secrets: 'get list create' };
    const { box, user, deploy } = await deployer(without(denied));
    exits(0, await box.deploy(idle(1)));
    const next = [idle(2), secret('database', { password: 'a password' })];

    const asked = rulesAskedFor(exits(1, await deploy(next)));
    assert.deepEqual(asked, [
      rule('delete', 'configmaps'),
      rule('create get list', 'secrets'),
      rule('list patch', 'deployments', 'apps'),
    ]);
    assert.deepEqual(await box.names('configmaps,secrets,leases'), ['kube-root-ca.crt', 'settings-1']);

    await user.setRules([...without(denied), ...asked]);
    assert.equal(exits(0, await deploy(next)).resource('ConfigMap/settings-1').action, 'pruned');
  });

  it('asks beforehand for the reads that come after the writes', async () => {
    const { box, deploy } = await deployer(without({ jobs: 'get', pods: 'get' }));
    exits(0, await box.deploy(taskPod('earlier', 'true')));
    const run = exits(1, await deploy([configMap('settings'), job('migrate', 'true', { metadata: predeploy })]));
    assert.deepEqual(rulesAskedFor(run), [rule('get', 'pods'), rule('get', 'jobs', 'batch')]);
    assert.equal(await box.get('configmap/settings'), undefined);
  });

  it('asks for what an inventory needs as a rule too', async () => {
    const { deploy } = await deployer(without({ configmaps: 'get create' }));
    const run = exits(1, await deploy(secret('database', {}), '--inventory=record'));
    assert.deepEqual(rulesAskedFor(run), [rule('create get update', 'configmaps')]);
  });

  it('respects a Role that names the objects it allows', async () => {
    const named = { ...rule('get patch', 'configmaps'), resourceNames: ['mine'] };
    const { box, deploy } = await deployer([named]);
    await box.apply([configMap('mine'), configMap('theirs')]);
    exits(0, await deploy(configMap('mine', { key: 'changed' })));
    assert.equal((await box.get('configmap/mine')).data.key, 'changed');
    assert.ok(await box.get('configmap/theirs'));
  });

  it('asks about a Namespace within that namespace, as the server does', async () => {
    const { box, user, deploy } = await deployer([rule('get list create update patch', 'configmaps')]);
    const metadata = { name: box.namespace, labels: { team: 'shop' } };
    const deployIt = () => deploy({ apiVersion: 'v1', kind: 'Namespace', metadata }, '--inventory=record');

    const refused = exits(1, await deployIt());
    assert.match(refused.result.errors[0].message, new RegExp(`its Role in the namespace "${box.namespace}"`));
    assert.deepEqual(rulesAskedFor(refused), [rule('get patch', 'namespaces')]);

    await user.setRules([rule('get list create update patch', 'configmaps'), ...rulesAskedFor(refused)]);
    const { action, verdict } = exits(0, await deployIt()).resource(`Namespace/${box.namespace}`);
    assert.deepEqual([action, verdict], ['configured', 'ready']);
  });

  it('loses only detail without watch, logs, events and CRDs', async () => {
    const { group, widget } = await customKind();
    const rules = without({ '*': 'watch', 'pods/log': 'get', events: 'list' });
    const { deploy } = await deployer([...rules, rule('get list create', 'widgets', group)]);
    const good = exits(0, await deploy([shop(1), widget('one')]));
    assert.equal(good.resource('Deployment/web').verdict, 'ready');
    assert.match(good.stderr, /may not get pods\/log/);
    assert.match(good.stderr, /may not read the CRD/);
    const bad = exits(1, await deploy(taskPod('fails', 'exit 3'), '--no-prune'));
    assert.equal(bad.resource('Pod/fails').exitCode, 3);
  });

  for (const role of ['edit', 'admin']) {
    it(`deploys and prunes as the built-in ${role} role, with one warning and none under an inventory`, async () => {
      const { box, user, deploy } = await deployer([]);
      await box.kubectl('create', 'rolebinding', role, `--clusterrole=${role}`, `--user=${user.username}`);
      await until(() => box.kubectl('auth', 'can-i', 'create', 'leases', '--as', user.username).catch(() => false));
      await box.apply([idle(1), configMap('old')]);
      const run = exits(0, await deploy(idle(1), '--lock=required'));
      assert.equal(run.resource('ConfigMap/old').action, 'pruned');
      assert.equal(warningsOf(run).length, 1, run.stderr);
      assert.deepEqual(warningsOf(exits(0, await deploy(idle(1), '--inventory=record'))), []);
    });
  }
});
