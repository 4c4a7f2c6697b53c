import assert from 'node:assert/strict';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';

const deployIn = (box, cwd, ...flags) => davit(['deploy', box.namespace, box.context, ...flags], { cwd });
const configMaps = async (box) => (await box.names('configmaps')).filter((name) => name !== 'kube-root-ca.crt');

describe('the input of a deploy', () => {
  it('takes subdirectories with -R, and mentions them without it', async () => {
    const box = await sandbox();
    const dir = await tempDir({
      'my app/a.yaml': toYaml(configMap('a')),
      'my app/more/b.json': JSON.stringify(configMap('b')),
      'my app/partials/c.yaml.ejs': toYaml(configMap('c')),
    });
    assert.match(exits(0, await deployIn(box, dir, '-f', 'my app')).stderr, /my app\/more .*-R/);
    assert.deepEqual(await configMaps(box), ['a']);
    exits(0, await deployIn(box, dir, '-R', '-f', 'my app'));
    assert.deepEqual(await configMaps(box), ['a', 'b']);
  });

  it('builds a kustomization with -k', async () => {
    const box = await sandbox();
    const dir = await tempDir({
      'base/kustomization.yaml': 'resources: [a.yaml]',
      'base/a.yaml': toYaml(configMap('a')),
      'prod/kustomization.yaml': 'resources: [../base]\nnamePrefix: prod-',
    });
    exits(0, await deployIn(box, dir, '-k', 'prod'));
    assert.deepEqual(await configMaps(box), ['prod-a']);
  });

  it("places the server's refusal at the line of the template", async () => {
    const box = await sandbox();
    const dir = await tempDir({
      'a.yaml.ejs': `<% for (const name of ["a", "b"]) { -%>\n---\n${toYaml(configMap('x<%= name %>'))}<% if (name === "b") { -%>\nimutable: true\n<% } } -%>\n`,
    });
    assert.match(exits(1, await deployIn(box, dir, '-f', '.')).stderr, /a\.yaml\.ejs:10 +ConfigMap\/xb: .*imutable/);
    assert.deepEqual(await configMaps(box), []);
  });

  it('shows the problems of every file at once, and no secret', async () => {
    const box = await sandbox();
    const dir = await tempDir({
      'a.yaml': toYaml(secret('a', { password: 'hunter2marker', pin: 48151623 })),
      'b.yaml': toYaml(secret('b', { password: 'x' })).replace('x', 'hunter2marker: x'),
      'c.yaml': toYaml(configMap('c')),
    });
    const { stdout, stderr } = exits(1, await deployIn(box, dir, '-f', '.', 'gone.yaml'));
    for (const expected of [/a\.yaml:7 .*in quotes/, /b\.yaml:6 .*invalid YAML/, /gone\.yaml .*no such file/])
      assert.match(stderr, expected);
    assert.doesNotMatch(stdout + stderr, /hunter2marker|48151623/);
    assert.deepEqual(await configMaps(box), []);
  });

  it('takes back the output of kubectl get without a new rollout or address', async () => {
    const box = await sandbox();
    exits(0, await box.deploy([configMap('a'), service('a'), deployment('a', { spec: { replicas: 0 } })]));
    const state = async () => [(await box.get('service/a')).spec, (await box.get('deployment/a')).spec];
    const before = await state();
    exits(0, await box.deploy(await box.kubectl('get', 'configmap/a', 'service/a', 'deployment/a', '-o', 'yaml')));
    assert.deepEqual(await state(), before);
  });
});
