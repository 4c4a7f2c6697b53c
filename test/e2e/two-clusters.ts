// Waves across the shared cluster and a second one. It runs with the tests that start that cluster anyway.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { configMap, taskPod } from '../support/objects.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';

export async function deployToTwoClusters(second) {
  const first = await sandbox();
  const { namespace } = first;
  const inSecond = (...args) => kubectl(['--namespace', namespace, ...args], { env: second.env });
  await inSecond('create', 'namespace', namespace);
  await inSecond('wait', '--for=create', 'serviceaccount/default', '--timeout=120s');

  const config = {
    name: 'shop',
    defaults: { filenames: ['k8s'], namespace, context: 'local', bindings: { status: 0 } },
    targets: { staging: {}, production: { kubeconfig: 'production', bindings: '@production.yaml' } },
  };
  const files = {
    'davit.yaml': stringify(config),
    production: await readFile(second.env.KUBECONFIG),
    'k8s/shop.yaml.ejs': toYaml([taskPod('migrate-<%= deployment_id %>', 'exit <%= status %>'), configMap('settings')]),
  };
  const deploy = async (status) =>
    davit(['deploy', '--all-targets', '--output', 'json'], {
      cwd: await tempDir({ ...files, 'production.yaml': `status: ${status}` }),
    });
  const outcomesOf = ({ result }) => result.targets.map(({ status, resumed }) => (resumed ? 'resumed' : status));

  const failed = exits(1, await deploy(3));
  assert.deepEqual(outcomesOf(failed), ['success', 'failure']);
  const migrations = await first.list('pods');
  assert.equal(migrations.length, 1);

  const again = exits(0, await deploy(0));
  assert.deepEqual(outcomesOf(again), ['resumed', 'success']);
  assert.deepEqual(await first.list('pods'), migrations);
  assert.equal(await inSecond('get', 'pods', '--output=jsonpath={..phase}'), 'Succeeded');
  assert.match(again.stderr, /staging +success .*already had this release/);

  // The context, the namespace and the input are the same in both.
  const cwd = await tempDir({ ...files, 'davit.yaml': stringify({ ...config, targets: { staging: {} } }) });
  const inStaging = (command, ...flags) => davit([command, '--target', 'staging', '--no-tasks', ...flags], { cwd });
  exits(0, await inStaging('diff', '--exit-code', '--save-plan', 'plan.json'));
  const elsewhere = exits(1, await inStaging('deploy', '--plan', 'plan.json', '--kubeconfig', 'production'));
  assert.match(elsewhere.stderr, /this plan was made for another cluster/);
  exits(0, await inStaging('deploy', '--plan', 'plan.json'));
  assert.deepEqual(await first.list('pods'), migrations);
}
