// From the flags that have kn's syntax to the Service that they declare.
import assert from 'node:assert/strict';
import { Command } from 'commander';
import { addFlags, readFlags } from '../../src/cli/flags.js';
import { createProgram } from '../../src/cli/program.js';
import { SCHEMA } from '../../src/options/schema.js';
import { declaredService } from '../../src/plan/knative.js';
import { nameRevision } from '../../src/plan/knative-revision-name.js';

const quiet = (command) => command.exitOverride().configureOutput({ writeErr() {} });

/** The template that a line declares, over this one from a file, for a Service that is live at generation 6. */
async function templateOf(line, template = {}) {
  const schema = SCHEMA['service apply'];
  const flags = readFlags(addFlags(quiet(new Command()), schema).parse(line.split(' '), { from: 'user' }), schema);
  const service = declaredService({ metadata: { name: 'hello' }, spec: { template } }, flags);
  return nameRevision(service, flags.revisionName, { metadata: { generation: 6 } }).spec.template;
}

describe("service apply's flags", () => {
  for (const [range, min, max] of [
    ['3', '3', '3'],
    ['1..5', '1', '5'],
    ['0..', '0', undefined],
    ['..5', undefined, '5'],
    ['2..0', '2', '0'],
  ]) {
    it(`--scale ${range}`, async () => {
      const { annotations } = (await templateOf(`--scale ${range}`)).metadata;
      assert.deepEqual(
        ['min', 'max'].map((bound) => annotations[`autoscaling.knative.dev/${bound}-scale`]),
        [min, max],
      );
    });
  }

  for (const [text, handler] of [
    ['http:::/healthz', { httpGet: { port: 0, path: '/healthz' } }],
    ['https:app:8443:/a:b', { httpGet: { host: 'app', port: 8443, path: '/a:b', scheme: 'HTTPS' } }],
    ['tcp::http1', { tcpSocket: { port: 'http1' } }],
    ['exec:cat,/tmp/up', { exec: { command: ['cat', '/tmp/up'] } }],
  ]) {
    it(`--probe-readiness and --probe-liveness ${text}, which keep the file's period`, async () => {
      const file = { spec: { containers: [{ readinessProbe: { grpc: { port: 80 }, periodSeconds: 5 } }] } };
      const { spec } = await templateOf(`--probe-readiness ${text} --probe-liveness ${text}`, file);
      assert.deepEqual(spec.containers, [{ readinessProbe: { ...handler, periodSeconds: 5 }, livenessProbe: handler }]);
    });
  }

  for (const [line, volume, mount] of [
    ['--mount /etc/app=cm:a', { name: 'etc-app-4e7033fd', configMap: { name: 'a' } }, { readOnly: true }],
    [
      '--mount /etc/app=cm:old --mount /etc/app=sc:a/tls/key',
      { name: 'etc-app-4e7033fd', secret: { secretName: 'a' } },
      { subPath: 'tls/key', readOnly: true },
    ],
    ['--mount /etc/app=ed:a', { name: 'etc-app-4e7033fd', emptyDir: {} }, {}],
    [
      '--mount /etc/app=pvc:a:readOnly=true',
      { name: 'etc-app-4e7033fd', persistentVolumeClaim: { claimName: 'a' } },
      { readOnly: true },
    ],
    ['--mount /etc/app=v --volume v=secret:a', { name: 'v', secret: { secretName: 'a' } }, { readOnly: true }],
    [
      '--mount /etc/app=v --volume emptyDir:v:size=1Gi,type=Memory',
      { name: 'v', emptyDir: { sizeLimit: '1Gi', medium: 'Memory' } },
      {},
    ],
  ]) {
    it(line, async () => {
      const { spec } = await templateOf(line);
      const volumeMounts = [{ name: volume.name, mountPath: '/etc/app', ...mount }];
      assert.deepEqual(spec, { containers: [{ volumeMounts }], volumes: [volume] });
    });
  }

  it('give valid and distinct names to the volumes of odd and long paths', async () => {
    const paths = ['/', '/.Config', `/${'a'.repeat(70)}1`, `/${'a'.repeat(70)}2`];
    const { spec } = await templateOf(paths.map((path) => `--mount ${path}=cm:a`).join(' '));
    assert.equal(spec.volumes.length, paths.length);
    for (const { name } of spec.volumes) assert.match(name, /^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$/);
  });

  it("set the Revision's limits, and replace or clear the file's pull secrets", async () => {
    const file = { spec: { containers: [{}], imagePullSecrets: [{ name: 'old' }] } };
    assert.deepEqual((await templateOf('--concurrency-limit 0 --timeout 45 --pull-secret new', file)).spec, {
      containers: [{}],
      containerConcurrency: 0,
      timeoutSeconds: 45,
      imagePullSecrets: [{ name: 'new' }],
    });
    assert.deepEqual((await templateOf('--pull-secret=', file)).spec, { containers: [{}] });
  });

  for (const [pattern, name] of [
    ['v1', /^hello-v1$/],
    ['hello-v1', /^hello-v1$/],
    ['{{.Service}}-{{.Generation}}', /^hello-7$/],
    ['{{.Random\t5}}', /^hello-[b-z]{5}$/],
    ['', /^undefined$/],
  ]) {
    it(`--revision-name "${pattern}"`, async () => {
      const { metadata } = await templateOf(`--revision-name=${pattern}`, { metadata: { name: 'hello-file' } });
      assert.match(String(metadata.name), name);
    });
  }

  for (const [line, message] of [
    ['--scale ..', /--scale.*3, 1\.\.5/],
    ['--scale 1-5', /--scale.*3, 1\.\.5/],
    ['--scale 5..1', /--scale.*Write 1\.\.5/],
    ['--timeout 5m', /--timeout.*seconds.*use --wait-timeout/],
    ['--concurrency-limit -1', /--concurrency-limit.*whole number/],
    ['--probe-readiness http:/healthz', /--probe-readiness.*http:::\/healthz/],
    ['--probe-liveness tcp::80:/a', /--probe-liveness.*tcp:HOST:PORT/],
    ['--probe-liveness exec:', /--probe-liveness.*exec:COMMAND/],
    ['--probe-liveness tcp::70000', /--probe-liveness.*"70000" is not a port/],
    ['--mount data=cm:a', /--mount.*Expected \/PATH=SOURCE/],
    ['--mount /data=nfs:a', /--mount.*cm:NAME, secret:NAME/],
    ['--mount /data-', /--mount.*leave its flag out/],
    ['--mount /data=v', /--mount \/data: there is no volume "v".*--volume/],
    ['--volume cm:a', /--volume.*NAME=SOURCE/],
    ['--volume My_Data=cm:a', /--volume.*not a valid volume name/],
    ['--volume v=ed:a:size=big', /--volume.*size=1Gi/],
    ['--volume v=cm:a', /--volume v: nothing mounts it.*--mount \/PATH=v/],
    ['--revision-name v1.2', /--revision-name gives "hello-v1\.2".*a-z/],
    ['--revision-name {{.Sha}}', /--revision-name.*unknown placeholder/],
  ]) {
    it(`refuse ${line}`, () => assert.rejects(templateOf(line), message));
  }

  it('refuse --scale beside one of its bounds', async () => {
    const program = createProgram('');
    quiet(program.commands.find((it) => it.name() === 'service').commands[0]);
    const argv = 'service apply hello --scale 2 --scale-min 0'.split(' ');
    await assert.rejects(program.parseAsync(argv, { from: 'user' }), /--scale cannot be used with --scale-min/);
  });
});
