import assert from 'node:assert/strict';
import { account, rule } from '../../support/account.js';
import { GATE, openGate } from '../../support/gates.js';
import { deployment, taskPod } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { sandbox } from '../../support/sandbox.js';
import { observing } from '../../support/waiter.js';

const warnings = (events) =>
  events
    .filter(({ level }) => level === 'warning')
    .map(({ message }) => message)
    .join('\n');
const through = ({ kubeconfig }, rest = {}) => ({ connection: { kubeconfig }, ...rest });

describe('waiting with restricted permissions', () => {
  it('judges a Deployment by its own status if it may only get that', async () => {
    const box = await sandbox();
    const { judge, events } = await observing(box, through(await account(box, [rule('get', 'deployments', 'apps')])));
    assert.equal((await judge(deployment('web'))).verdict, 'ready');
    assert.match(warnings(events), /may not list pods.*own status/);
  });

  it('judges a task without watch, events or logs', async () => {
    const box = await sandbox();
    const { judge, events, logs } = await observing(box, through(await account(box, [rule('get list', 'pods')])));
    const { verdict, exitCode } = await judge(taskPod('migrate', 'echo hidden; exit 5'), { task: true });
    assert.deepEqual([verdict, exitCode, logs()], ['failed', 5, []]);
    assert.match(warnings(events), /may not get pods\/log/);
  });

  it('does not pass what it may not read at all', async () => {
    const box = await sandbox();
    const { judge } = await observing(box, through(await account(box, [])));
    const { verdict, reason } = await judge(deployment('web'));
    assert.deepEqual([verdict, reason], ['failed', 'Forbidden']);
  });
});

describe('waiting through a faulty connection', () => {
  // The client would give these watches up after a few seconds, and hide what is tested.
  const behindSilentWatches = async (box, rest = {}) => {
    const { kubeconfig } = await faultProxy({ decide: ({ query }) => (query.watch ? { silent: true } : undefined) });
    return observing(box, { connection: { kubeconfig, timing: { streamMs: 600_000, watchMs: 600_000 } }, ...rest });
  };

  it('does not take an object that its watch has yet to show for deleted', async () => {
    const box = await sandbox();
    const { waiter, write } = await behindSilentWatches(box);
    const wait = async (name) => {
      const [{ type, object }] = await write(deployment(name, { spec: { replicas: 0 } }));
      return waiter.until('apply', type, object, { what: 'a sighting', test: () => true });
    };
    await wait('early');
    assert.equal((await wait('late'))?.metadata.name, 'late');
  });

  it('does not believe a late status over the node, which has seen the container exit', async () => {
    const box = await sandbox();
    await box.apply(taskPod('web', `${GATE}; exit 1`));
    await box.kubectl('wait', '--for=condition=Ready', '--timeout=200s', 'pod/web');
    const stale = await box.get('pod/web');
    stale.spec.restartPolicy = 'Always';
    const body = JSON.stringify({ metadata: stale.metadata, items: [stale] });
    const proxy = await faultProxy({
      decide: ({ path, query }) => {
        // Without the cluster's time, the container's age counts from the start of each wait.
        if (path.endsWith('/selfsubjectreviews')) return { status: 403 };
        if (path.endsWith('/pods')) return query.watch ? { silent: true } : { status: 200, body };
      },
    });
    const verdict = async (directives) => {
      const { waiter, target } = await observing(box, through(proxy));
      return (await waiter.waitForHealth('rollout', [target(stale, { directives })]))[0].verdict;
    };
    assert.equal(await verdict({}), 'ready');

    await openGate(box, 'web');
    await box.kubectl('wait', '--for=jsonpath={.status.phase}=Failed', '--timeout=200s', 'pod/web');
    assert.equal(await verdict({ timeoutMs: 3000 }), 'timed-out');
  });
});
