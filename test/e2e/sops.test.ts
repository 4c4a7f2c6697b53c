import assert from 'node:assert/strict';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { configMap, deployment, IMAGE, secret, server, taskPod } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { sopsKey } from '../support/sops.js';

describe('SOPS files and --image', () => {
  it('deploys the plaintext and the new image, and shows no decrypted value, old or new', async () => {
    const [box, { env, encrypt }] = await Promise.all([sandbox(), sopsKey()]);
    async function run(command, age, more = {}) {
      const dir = await tempDir({
        'app/db.yaml': await encrypt(toYaml(secret('db', { password: `${age}-hunter-db` }))),
        'app/file.yaml': await encrypt(toYaml(configMap('file', { dsn: `${age}-hunter-file`, pin: age })), {
          only: '^data$',
        }),
        'app/made.yaml.ejs': toYaml(configMap('made', { url: 'https://<%= token %>@api', release: `r${age.length}` })),
        'app/web.yaml': toYaml(deployment('web', { containers: server({ image: 'app' }), spec: { replicas: 0 } })),
        'secrets.yaml': await encrypt(`token: ${age}-hunter-token`),
        ...more,
      });
      const input = ['-f', `${dir}/app`, '--bindings', `@${dir}/secrets.yaml`, '--image', `app=${IMAGE}`];
      const done = await davit([command, box.namespace, box.context, ...input], { env });
      assert.doesNotMatch(done.stdout + done.stderr, /hunter|ENC\[|pin: (old|new)/);
      return done;
    }

    const task = taskPod('print', 'echo "got <%= token %> and old-hunter-file"');
    assert.match(
      exits(0, await run('deploy', 'old', { 'app/print.yaml.ejs': toYaml(task) })).stderr,
      /got \*\*\* and \*\*\*/,
    );
    assert.deepEqual((await box.get('secret/db')).data, { password: btoa('old-hunter-db') });
    assert.deepEqual((await box.get('configmap/file')).data, { dsn: 'old-hunter-file', pin: 'old' });
    assert.equal((await box.get('configmap/made')).data.url, 'https://old-hunter-token@api');
    assert.equal((await box.get('deployment/web')).spec.template.spec.containers[0].image, IMAGE);

    const [diff, refused] = await Promise.all([
      run('diff', 'newer'),
      run('deploy', 'newer', {
        'app/other.yaml': await (await sopsKey()).encrypt(toYaml(configMap('other'))),
      }),
    ]);
    assert.deepEqual(
      exits(0, diff)
        .stdout.match(/(?<=\| \+ +)\w.*/g)
        .sort(),
      [
        'dsn: (hidden, after)',
        'password: (hidden, after)',
        'pin: (hidden, after)',
        'release: r5',
        'url: (hidden, after)',
      ],
    );
    assert.match(exits(1, refused).stderr, /other\.yaml {2}none of your keys/);
    assert.equal((await box.get('configmap/file')).data.pin, 'old');

    exits(0, await run('deploy', 'newer'));
    const back = exits(0, await davit(['rollback', box.namespace, box.context, '--dry-run']));
    assert.match(back.stdout, /\+ +pin: \(hidden, after\)[\s\S]*\+ +url: \(hidden, after\)/);
    assert.doesNotMatch(back.stdout + back.stderr, /hunter|pin: (old|new)/);
  });
});
