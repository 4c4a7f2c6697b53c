import assert from 'node:assert/strict';
import { configMap } from '../sim/harness.js';
import { knativeService, simulateKnative, unnamed } from '../sim/knative/harness.js';
import { ends, resultFor, verdictOf, warningsOf } from './support.js';

const HELLO = 'Service/hello';
const hello = (options, spec) => knativeService([unnamed(options)], spec);
const verdictEvent = ({ events }) =>
  events.findLast(({ type, resource }) => type === 'verdict' && resource.name === 'hello');
const hintOf = (run) => verdictEvent(run).explanation.hint;
const CRASH = { runMs: 200, exitCode: 3, readyAfterMs: -1, log: ['no database'] };

function cordon(sim, isCordoned) {
  const taints = isCordoned ? [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] : undefined;
  sim.cluster.update('Node', 'node', ({ spec }) => Object.assign(spec, { taints }), 'admin');
}

const isReported = (sim, status) =>
  sim.hello()?.status?.conditions.some((it) => it.type === 'Ready' && it.status === status);

for (const [command, run, howToRetry] of [
  ['service apply', (sim, service) => sim.apply(service), /--annotation retry=/],
  ['deploy', (sim, service) => sim.deploy([service]), /Any change to spec\.template/],
]) {
  describe(`the verdict of ${command} on a Knative Service`, () => {
    it('is ready with its Revision and its URL', () =>
      simulateKnative(async (sim) => {
        const { message } = resultFor(ends('success', await run(sim, hello())), HELLO);
        assert.equal(message, 'revision hello-00001 is ready at http://hello.shop.example.com');
      }));

    it('gives the exit code and the log of a crash, while Knative still says Unknown', () =>
      simulateKnative(async (sim) => {
        ends('success', await run(sim, hello()));
        const failed = ends('failure', await run(sim, hello(CRASH)));
        const { reason, exitCode, explanation } = verdictEvent(failed);
        assert.deepEqual([reason, exitCode, explanation.logs[0].lines], ['CrashLoop', 3, ['no database']]);
        assert.doesNotMatch(explanation.hint, /new Revision/);
        assert.ok(isReported(sim, 'Unknown'));
      }));

    it('names a missing image, and does not hold it against the next Revision', () =>
      simulateKnative(async (sim) => {
        const failed = ends('failure', await run(sim, hello({ image: 'missing:1' })));
        assert.deepEqual(verdictOf(failed, HELLO), ['failed', 'ImageNotFound']);
        ends('success', await run(sim, hello()));
      }));

    it('fails a sidecar that crashes just after Knative has said Ready', () =>
      simulateKnative(async (sim) => {
        const containers = [unnamed({}, { ports: [{ containerPort: 80 }] }), unnamed({ runMs: 2000, exitCode: 1 })];
        const failed = ends('failure', await run(sim, knativeService(containers)));
        assert.match(resultFor(failed, HELLO).message, /container user-container-1 exited with code 1/);
        assert.ok(isReported(sim, 'True'));
      }));

    it("shows the application's log if it never becomes ready", () =>
      simulateKnative(async (sim) => {
        const template = { metadata: { annotations: { 'serving.knative.dev/progress-deadline': '900s' } } };
        const late = ends('timeout', await run(sim, hello({ readyAfterMs: -1, log: ['on port 3000'] }, { template })));
        assert.deepEqual(verdictEvent(late).explanation.logs[0].lines, ['on port 3000']);
        assert.match(hintOf(late), /does not become ready/);
      }));

    for (const [cordonedMs, readyAfterMs] of [
      [6000, 0],
      [120_000, 60_000],
    ]) {
      it(`outlasts False, for a node that is cordoned for ${cordonedMs} ms and a start of ${readyAfterMs} ms`, () =>
        simulateKnative(async (sim) => {
          cordon(sim, true);
          const running = run(sim, hello({ readyAfterMs }));
          await sim.until(() => isReported(sim, 'False'));
          await sim.sleep(cordonedMs);
          cordon(sim, false);
          ends('success', await running);
        }));
    }

    it('says that no node can run the pod, if that lasts', () =>
      simulateKnative(async (sim) => {
        cordon(sim, true);
        assert.deepEqual(verdictOf(await run(sim, hello()), HELLO), ['timed-out', 'Unschedulable']);
      }));

    it('fails for traffic to a Revision that does not exist', () =>
      simulateKnative(async (sim) => {
        const failed = ends(
          'failure',
          await run(sim, hello({}, { traffic: [{ revisionName: 'hello-x', percent: 100 }] })),
        );
        assert.match(resultFor(failed, HELLO).message, /"hello-x" referenced in traffic not found/);
        assert.match(hintOf(failed), /spec\.traffic/);
      }));

    it('gives the share of the traffic that the manifest asks for', () =>
      simulateKnative(async (sim) => {
        ends('success', await run(sim, hello()));
        const traffic = [{ revisionName: 'hello-00001', percent: 90 }, { percent: 10 }];
        const split = ends('success', await run(sim, hello({ image: 'shop:2' }, { traffic })));
        const { verdict, message } = resultFor(split, HELLO);
        assert.equal(verdict, 'ready');
        assert.match(
          message,
          /^revision hello-00002 is ready, and gets 10% of the traffic at \S+; hello-00001 gets 90%$/,
        );
        assert.deepEqual(warningsOf(split), []);
      }));

    it('is unverified if someone else has pinned all traffic to an old Revision', () =>
      simulateKnative(async (sim) => {
        ends('success', await run(sim, hello()));
        sim.edit(({ spec }) => Object.assign(spec, { traffic: [{ revisionName: 'hello-00001', percent: 100 }] }));
        const pinned = ends('success', await run(sim, hello({ image: 'shop:2' })));
        assert.deepEqual(verdictOf(pinned, HELLO), ['unverified', 'TrafficPinned']);
        assert.match(warningsOf(pinned)[0].message, /hello-00002 gets 0% of the traffic.*declare spec\.traffic/);
      }));

    for (const [when, pauseMs, reason] of [
      ['while its pod backs off', 330_000, 'CrashLoop'],
      ['after Knative has given up', 700_000, 'RevisionFailed'],
    ]) {
      it(`says how to make a new Revision, if the cause is fixed ${when}`, () =>
        simulateKnative(async (sim) => {
          const options = { configMaps: ['settings'], fatal: 'broken', readyAfterMs: 1000 };
          sim.cluster.create(configMap('settings', { MODE: 'broken' }), 'colleague');
          ends('failure', await run(sim, hello(options)));
          await sim.sleep(pauseMs);
          sim.cluster.update('ConfigMap', 'settings', ({ data }) => Object.assign(data, { MODE: 'live' }), 'colleague');
          const repeated = ends('failure', await run(sim, hello(options)));
          assert.equal(resultFor(repeated, HELLO).reason, reason);
          assert.match(hintOf(repeated), /a new Revision/);
          assert.match(hintOf(repeated), howToRetry);
          const template = { metadata: { annotations: { retry: '1' } } };
          ends('success', await run(sim, hello(options, { template })));
        }));
    }

    it("keeps the pod's crash as the cause if Knative gives up during the wait", () =>
      simulateKnative(async (sim) => {
        const template = {
          metadata: { name: 'hello-a', annotations: { 'serving.knative.dev/progress-deadline': '10s' } },
        };
        const failed = ends('failure', await run(sim, hello(CRASH, { template })));
        assert.match(resultFor(failed, HELLO).message, /scaled revision hello-a to zero.*exited with code 3/);
        assert.match(hintOf(failed), /--revision-name|spec\.template\.metadata\.name/);
      }));

    it('fails if someone else changes the image of its unnamed container meanwhile', () =>
      simulateKnative(async (sim) => {
        const running = run(sim, hello({ readyAfterMs: 10_000 }));
        await sim.until(() => sim.cluster.list('Pod').length > 0);
        sim.edit(({ spec }) => Object.assign(spec.template.spec.containers[0], { image: 'theirs:1' }));
        assert.deepEqual(verdictOf(await running, HELLO), ['failed', 'Superseded']);
      }));
  });
}

describe('a Knative Service under --stable-for', () => {
  it('fails if its pod crashes', () =>
    simulateKnative(async (sim) => {
      const run = await sim.deploy([hello({ runMs: 40_000, exitCode: 1 })], { stableForMs: 60_000 });
      assert.deepEqual(verdictOf(run, HELLO), ['failed', 'CrashLoop']);
    }));

  it('passes if it is scaled to zero for lack of requests', () =>
    simulateKnative(async (sim) => {
      const running = sim.deploy([hello()], { stableForMs: 60_000 });
      await sim.sleep(30_000);
      assert.ok(sim.cluster.scale('Deployment', 'hello-00001-deployment', 0, 'autoscaler'));
      assert.equal(resultFor(ends('success', await running), HELLO).verdict, 'ready');
    }));
});
