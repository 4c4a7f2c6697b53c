// Kills an upgrade after each of its writes in turn, and checks that one more deploy reaches the same state.
import assert from 'node:assert/strict';
import pLimit from 'p-limit';
import { exits } from '../support/davit.js';
import { GATE, isLease, lockHolders } from '../support/gates.js';
import { configMap, container, deployment, secret, server, service, taskPod } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { isForRecords } from '../support/records.js';
import { sandbox } from '../support/sandbox.js';

const INVENTORY = '--inventory=record';

/**
 * The migration holds a directory of the node while it runs, so one that overlaps another, or follows one that was
 * stopped half-way, fails. It runs until a deploy follows its log, so it outlives the lock of one that was killed.
 */
function migration(namespace) {
  const script = `mkdir /node/${namespace} || exit 9; ${GATE}; sleep 1; rmdir /node/${namespace}`;
  const pod = {
    containers: [container('main', script, { volumeMounts: [{ name: 'node', mountPath: '/node' }] })],
    volumes: [{ name: 'node', hostPath: { path: '/run/davit-test', type: 'DirectoryOrCreate' } }],
  };
  return taskPod('migrate-', '', { pod });
}

function release(number, task) {
  const containers = server({ envFrom: [{ configMapRef: { name: `settings-${number}` } }] });
  return [
    configMap(`settings-${number}`),
    secret('database', { password: `password-${number}` }),
    task,
    deployment('web', { release: number, containers }),
    number === 1 ? service('retired', { clusterIP: 'None' }) : [],
  ];
}

/** Lease renewals run on a timer, and the history is written beside the deploy, so neither counts as a step of it. */
const isStep = (request) =>
  request.write &&
  !isForRecords(request) &&
  !(isLease(request) && request.body.includes('renewTime') && request.method === 'PATCH');

async function upgrade(killAfter = Number.POSITIVE_INFINITY) {
  const [box, proxy] = await Promise.all([sandbox(), faultProxy()]);
  await box.apply(configMap('bystander'), '--server-side', '--field-manager=someone');
  exits(0, await box.deploy(release(1, taskPod('migrate-', 'true')), INVENTORY));
  const before = await snapshot(box);

  const start = () =>
    box.start('deploy', release(2, migration(box.namespace)), [INVENTORY, '--concurrency=1'], { env: proxy.env });
  const gates = [];
  let writes = 0;
  const run = start();
  async function afterStep({ status }) {
    // A write that met a conflict changed nothing, and how many do depends on the controllers' timing.
    if (status >= 300 || ++writes !== killAfter) return;
    run.kill('SIGKILL');
    await run.done;
  }
  proxy.decide = (request) => {
    const followed = /\/pods\/(.+)\/log$/.exec(request.path)?.[1];
    // The log of a run that has ended is read too, and its gate is open already.
    if (followed) gates.push(box.kubectl('exec', followed, '--', 'touch', '/tmp/open').catch(() => {}));
    return isStep(request) ? { after: afterStep } : undefined;
  };
  if (killAfter === Number.POSITIVE_INFINITY) {
    exits(0, await run.done);
  } else {
    const { signal, stderr } = await run.done;
    assert.equal(signal, 'SIGKILL', `the deploy ended before its write ${killAfter}:\n${stderr}`);
    exits(0, await start().done);
  }
  await Promise.all(gates);

  assert.deepEqual(await lockHolders(box), []);
  const after = await snapshot(box);
  const survivors = after.filter(({ uid }) => before.some((old) => old.uid === uid)).map(({ state }) => state.id);
  return { writes, outcome: { survivors, objects: after.map(({ state }) => state) } };
}

/** The namespace's objects, without the fields that always differ between namespaces. */
async function snapshot(box) {
  const all = await box.list('configmaps,secrets,services,deployments,jobs,pods');
  const present = all.filter(({ metadata }) => !metadata.deletionTimestamp);
  return present.map(({ kind, metadata: { name, uid, labels, annotations, ownerReferences }, data, spec, status }) => {
    const made = ownerReferences ? { release: labels.release } : { labels, annotations, data };
    const template = kind === 'Deployment' ? spec : undefined;
    const text = JSON.stringify({
      id: `${kind}/${name}`,
      ...made,
      template,
      phase: status?.phase,
      ready: status?.readyReplicas,
    })
      .replaceAll(box.namespace, 'NAMESPACE')
      .replace(/(migrate|web)(-[a-z0-9]{5,})+/g, '$1-SUFFIX')
      .replace(/[0-9a-f-]{36}|[0-9a-f]{16,}/g, 'ID');
    // Names that differ only in their suffix would otherwise be parsed as one key of the inventory.
    return { uid, state: { ...JSON.parse(text), keys: Object.keys(data ?? {}).length } };
  });
}

async function crashSweep() {
  const undisturbed = await upgrade();
  const { survivors, objects } = undisturbed.outcome;
  for (const id of ['ConfigMap/bystander', 'Secret/database', 'Deployment/web']) assert(survivors.includes(id), id);
  assert(!objects.some(({ id }) => /settings-1|retired/.test(id)));

  const points = Array.from({ length: undisturbed.writes }, (_, i) => i + 1);
  // Each mostly waits for a lock to expire, but all at once would starve a small cluster.
  const limit = pLimit(4);
  const ends = await Promise.allSettled(points.map((point) => limit(upgrade, point)));
  for (const [i, end] of ends.entries()) {
    if (end.status === 'rejected') throw new Error(`Killed after write ${points[i]}: ${end.reason.stack}`);
    assert.deepEqual({ point: points[i], ...end.value.outcome }, { point: points[i], ...undisturbed.outcome });
  }
}

describe('a deploy with an inventory', () => {
  it('is completed by the next one, whichever write it is killed after', crashSweep).timeout(600_000);
});
