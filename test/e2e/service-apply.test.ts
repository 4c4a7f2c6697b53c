// Knative does not run here. A CRD of its name stands in, and the tests set its status or start support/knative.ts.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { davit, exits, startDavit } from '../support/davit.js';
import { runKnativeController, runKnativeWebhook, SERVICES } from '../support/knative.js';
import { configMap, crd, IMAGE } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';
import { skipWithoutWebhooks } from '../support/webhook.js';

const args = (box, ...flags) => ['service', 'apply', '-n', box.namespace, '--context', box.context, ...flags];
const hello = (box) => box.get(`${SERVICES}/hello`);

async function report(box, ready, rest = {}) {
  const { metadata } = await until(() => hello(box));
  const status = {
    observedGeneration: metadata.generation,
    latestReadyRevisionName: 'hello-00001',
    url: 'https://hello.example.com',
    conditions: [{ type: 'Ready', status: ready, ...rest }],
  };
  await box.kubectl(
    'patch',
    `${SERVICES}/hello`,
    '--subresource=status',
    '--type=merge',
    '--patch',
    JSON.stringify({ status }),
  );
}

describe('davit service apply', () => {
  let installed = false;

  before(async function () {
    // A cluster that has the real Knative keeps it.
    if (await kubectl(['get', 'crd', SERVICES, '--ignore-not-found'])) this.skip();
  });
  after(() => installed && kubectl(['delete', 'crd', SERVICES]));

  it('says so if Knative is not installed', async () => {
    const box = await sandbox();
    assert.match(
      exits(1, await davit(args(box, 'hello', '--image', 'hello:1'))).stderr,
      /Knative Serving is not installed/,
    );
  });

  describe('where its kind is served', () => {
    before(async () => {
      installed = true;
      await kubectl(['create', '-f', '-'], { input: toYaml(crd('serving.knative.dev', 'Service', { status: true })) });
      await until(() =>
        kubectl(['get', SERVICES]).then(
          () => true,
          () => false,
        ),
      );
    });

    it('creates the Service that the flags state, waits for Ready, and prints its URL', async () => {
      const box = await sandbox();
      const flags =
        `hello --image hello:1 --env A=1,2 --env-from secret:db --port h2c:8080 --cmd serve --arg -v --arg x_y --request cpu=100m,memory=64Mi
        --limit cpu=1 --scale-min 1 --scale-max 5 --label team=web --annotation note=hi --service-account runner`.split(
          /\s+/,
        );
      const running = startDavit(args(box, ...flags));
      await report(box, 'True');
      assert.equal(exits(0, await running.done).stdout, 'https://hello.example.com\n');
      const container = {
        image: 'hello:1',
        command: ['serve'],
        args: ['-v', 'x_y'],
        env: [{ name: 'A', value: '1,2' }],
        envFrom: [{ secretRef: { name: 'db' } }],
        ports: [{ name: 'h2c', containerPort: 8080 }],
        resources: { requests: { cpu: '100m', memory: '64Mi' }, limits: { cpu: '1' } },
      };
      assert.deepEqual((await hello(box)).spec.template, {
        metadata: {
          labels: { team: 'web' },
          annotations: {
            note: 'hi',
            'autoscaling.knative.dev/min-scale': '1',
            'autoscaling.knative.dev/max-scale': '5',
          },
        },
        spec: { serviceAccountName: 'runner', containers: [container] },
      });

      const proxy = await faultProxy();
      exits(0, await davit(args(box, ...flags), { env: proxy.env }));
      assert.deepEqual(
        proxy.requests.filter(({ method }) => method !== 'GET'),
        [],
      );
      exits(0, await box.deploy(configMap('settings')));
      assert.equal((await hello(box)).metadata.generation, 1);
    });

    it("lets flags override the file, removes what is left out, and keeps others' changes", async () => {
      const box = await sandbox();
      const containers = [{ image: 'hello:1', env: [{ name: 'FROM_FILE', value: '1' }] }];
      const service = {
        apiVersion: 'serving.knative.dev/v1',
        kind: 'Service',
        metadata: { name: 'hello' },
        spec: { template: { spec: { containers } } },
      };
      const file = join(await tempDir({ 'hello.yaml': toYaml(service) }), 'hello.yaml');
      exits(0, await davit(args(box, '-f', file, '--env', 'DROPPED=1', '--port', '80', '--no-wait')));
      const theirs = [
        { op: 'add', path: '/spec/traffic', value: [{ percent: 100 }] },
        { op: 'add', path: '/spec/template/spec/containers/0/name', value: 'user-container' },
        { op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'THEIRS', value: '1' } },
      ];
      await box.kubectl('patch', `${SERVICES}/hello`, '--type=json', '--patch', JSON.stringify(theirs));
      exits(0, await davit(args(box, '-f', file, '--image', 'hello:2', '--no-wait')));
      const env = ['FROM_FILE', 'THEIRS'].map((name) => ({ name, value: '1' }));
      assert.deepEqual((await hello(box)).spec, {
        traffic: [{ percent: 100 }],
        template: { spec: { containers: [{ name: 'user-container', image: 'hello:2', env }] } },
      });
    });

    it('times out with no status, and fails each time that a failed Service is applied', async () => {
      const box = await sandbox();
      const late = exits(70, await davit(args(box, 'hello', '--image', 'hello:1', '--wait-timeout', '1')));
      assert.match(late.stderr, /raise --wait-timeout/);
      await report(box, 'False', {
        reason: 'RevisionFailed',
        message: 'Unable to fetch image "hello:1": 404 Not Found',
      });
      assert.match(
        exits(1, await davit(args(box, 'hello', '--image', 'hello:1'))).stderr,
        /hello:1 was not found.*a new Revision/s,
      );
      assert.match(exits(1, await davit(args(box, 'hello', '--env', 'A=1'))).stderr, /has no image/);
    });

    describe("with stand-ins for Knative's webhook and controller", () => {
      before(skipWithoutWebhooks);
      const running = (script) => ['hello', '--image', IMAGE, '--cmd', 'sh', '--arg', '-c', '--arg', script];

      it('outlasts a full quota, repeats a named Revision, and refuses to change it', async () => {
        const box = await sandbox();
        await Promise.all([runKnativeWebhook(box), runKnativeController(box)]);
        const quota = {
          apiVersion: 'v1',
          kind: 'ResourceQuota',
          metadata: { name: 'none' },
          spec: { hard: { pods: 0 } },
        };
        await box.apply([quota, configMap('settings')]);
        const flags = [
          ...running('test -f /etc/app/key && exec httpd -f -p 8080'),
          ...'--revision-name a --mount /etc/app=cm:settings --probe-readiness tcp::8080 --timeout 45'.split(' '),
        ];
        const first = startDavit(args(box, ...flags));
        await first.printed(/pods cannot be created: .*quota/);
        await box.kubectl('delete', 'resourcequota/none');
        assert.match(exits(0, await first.done).stderr, /revision hello-a is ready/);

        exits(0, await davit(args(box, ...flags)));
        const changed = exits(1, await davit(args(box, ...flags, '--env', 'A=1')));
        assert.match(changed.stderr, /the Revision hello-a has another template/);
        assert.equal((await hello(box)).metadata.generation, 1);
      });

      it("fails a deploy with the exit code and the log of the Revision's pod", async () => {
        const box = await sandbox();
        await Promise.all([runKnativeWebhook(box), runKnativeController(box)]);
        const containers = [{ image: IMAGE, command: ['sh', '-c', 'echo "no $0"; exit 3', 'database'] }];
        const service = {
          apiVersion: 'serving.knative.dev/v1',
          kind: 'Service',
          metadata: { name: 'hello' },
          spec: { template: { spec: { containers } } },
        };
        const run = exits(1, await box.deploy(service, '--failure-grace', '0'));
        assert.equal(run.resource('Service/hello').reason, 'CrashLoop');
        assert.match(run.stderr, /user-container exited with code 3.*no database/s);
      });
    });
  });
});
