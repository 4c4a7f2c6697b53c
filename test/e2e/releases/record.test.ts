import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { isCustomGroup } from '../../../src/model/resource-type.js';
import { exits } from '../../support/davit.js';
import { heldDeploy, isLease, isWriteOfSet } from '../../support/gates.js';
import { deployment, IMAGE, secret } from '../../support/objects.js';
import { actionsOf } from '../../support/outcomes.js';
import { faultProxy } from '../../support/proxy.js';
import { HISTORY_OF, isForRecords } from '../../support/records.js';
import { until } from '../../support/until.js';
import { headersIn, outline, releaseBox, settings, warningsOf } from './support.js';

const SHA = '0123456789abcdef0123456789abcdef01234567';
const GITHUB = {
  GITHUB_SHA: SHA,
  GITHUB_TRIGGERING_ACTOR: 'ada',
  GITHUB_SERVER_URL: 'https://github.example.com',
  GITHUB_REPOSITORY: 'shop/web',
  GITHUB_RUN_ID: '17',
};

/** Deploys through a proxy, and also returns the requests that it made. */
async function watched(box, proxy, manifests, ...flags) {
  const run = exits(0, await box.deployWith(proxy.env, manifests, ...flags));
  return { ...run, requests: proxy.requests.splice(0) };
}

/**
 * What a run asked for, apart from its lock and its records. Custom kinds are left out, because other tests add and
 * remove them, and so are repeats, because a slow run reads again. test/engine/record.test.ts has the exact count.
 */
function otherRequests({ requests }) {
  const isCustom = ({ path }) => isCustomGroup(/^\/apis\/([^/]+)/.exec(path)?.[1] ?? '');
  const others = requests.filter((request) => !isLease(request) && !isForRecords(request) && !isCustom(request));
  return new Set(others.map(({ method, path }) => `${method} ${path}`));
}

describe('the record of a release', () => {
  it('has the next number, the commit, who deployed it and the CI job', async () => {
    const box = await releaseBox();
    const idle = deployment('web', { spec: { replicas: 0 } });
    assert.equal(exits(0, await box.deployWith(GITHUB, [settings(1), idle])).result.revision, 1);
    const second = exits(0, await box.deployWith(GITHUB, [settings(2), idle], '--current-sha=abc1234'));
    assert.equal(second.result.revision, 2);
    assert.deepEqual(warningsOf(second), []);

    const releases = await box.releases();
    const common = { status: 'success', by: 'ada', jobUrl: 'https://github.example.com/shop/web/actions/runs/17' };
    assert.deepEqual(
      releases.map(({ startedAt, endedAt, ...rest }) => rest),
      [SHA, 'abc1234'].map((sha, i) => ({
        ...{ ...common, revision: i + 1, sha },
        ...{ images: [IMAGE], tasks: [], options: {}, stored: true },
      })),
    );
    for (const { startedAt, endedAt } of releases) assert(Date.parse(startedAt) <= Date.parse(endedAt));
  });

  it('takes a handful of requests, downloads no body, and no write if nothing changed', async () => {
    const [box, proxy] = await Promise.all([releaseBox(), faultProxy()]);
    const release = (version) => [settings(version), secret('database', { password: `password-${version}` })];
    const forRecords = ({ requests }) => requests.filter(isForRecords).map(({ method }) => method);
    await watched(box, proxy, release(1));

    let downloaded = 0;
    proxy.decide = ({ method, path, query, headers }) => {
      const mayReachBodies = path.includes('/secrets/davit-history-') || path.endsWith('/secrets');
      const leavesThemOut = query.labelSelector?.includes('!state.davit/history-of') || query.fieldSelector;
      if (method === 'GET' && mayReachBodies && !leavesThemOut && !headers.accept.includes('PartialObjectMetadata'))
        downloaded++;
    };
    const changed = await watched(box, proxy, release(2));
    assert.deepEqual(forRecords(changed).sort(), ['GET', 'GET', 'PATCH', 'PATCH', 'POST']);

    const unchanged = await watched(box, proxy, release(2));
    assert.equal(unchanged.result.revision, 2);
    assert.deepEqual(forRecords(unchanged), ['GET', 'GET']);
    assert(!unchanged.requests.some((request) => request.write && !isLease(request)));
    assert.equal(downloaded, 0);

    const unrecorded = await watched(box, proxy, release(2), '--history=0');
    assert.deepEqual(forRecords(unrecorded), []);
    assert.deepEqual(otherRequests(unchanged), otherRequests(unrecorded));
  });

  it('is made for a deploy that only puts back what has drifted, and shares the stored objects', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1)));
    await box.kubectl('patch', 'configmap/settings', '--patch={"data":{"version":"edited"}}');
    assert.equal(exits(0, await box.deploy(settings(1))).result.revision, 2);
    assert.equal((await box.records('secrets')).length, 1);
  });

  it('is kept for the last --history releases, and for the last good one', async () => {
    const box = await releaseBox();
    const refusing = await faultProxy({ decide: (request) => (isWriteOfSet(request) ? { status: 422 } : undefined) });
    const unrecorded = exits(0, await box.deploy(settings(0), '--history=0'));
    assert.equal(unrecorded.result.revision, undefined);
    assert.deepEqual(await box.records(), []);

    exits(0, await box.deploy(settings(1), '--history=2'));
    for (const version of [2, 3, 4]) exits(1, await box.deployWith(refusing.env, settings(version), '--history=2'));
    assert.deepEqual(outline(await headersIn(box)), ['1 success', '3 failure', '4 failure']);
    assert.equal((await box.records('secrets')).length, 3);

    exits(0, await box.deploy(settings(5), '--history=2'));
    assert.deepEqual(outline(await headersIn(box)), ['4 failure', '5 success']);
    assert.equal((await box.records('secrets')).length, 2);
  });

  it("shows a Secret's value in no ConfigMap, neither encoded nor hashed", async () => {
    const box = await releaseBox();
    const password = 'correct-horse-battery';
    for (const value of [password, 'another-password']) {
      const manifests = [settings(1), secret('database', { password: value })];
      exits(0, await box.deploy(manifests, '--inventory=shop', `--bindings=password=${value}`));
    }
    const visible = await box.kubectl('get', 'configmaps', '--output=json');
    const digests = [password, btoa(password)].map((text) => createHash('sha256').update(text).digest('hex'));
    assert.match(visible, /release-2/);
    for (const trace of [password, btoa(password), ...digests.map((digest) => digest.slice(0, 16))])
      assert(!visible.includes(trace), trace);
    // A digest that depended on the value would let a reader try out guesses.
    const [first, second] = await headersIn(box);
    assert.deepEqual(first.digests, second.digests);
  });

  it('is no member of the set: never applied, and never pruned', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1)));
    const records = await box.records();
    assert.deepEqual(
      records.map(({ kind }) => kind),
      ['ConfigMap', 'Secret'],
    );
    assert.doesNotMatch(JSON.stringify(records), /last-applied/);

    // Even if someone has applied them by hand.
    await box.apply(await box.kubectl('get', 'configmaps,secrets', '--output=yaml', `--selector=${HISTORY_OF}`));
    const unrecorded = exits(0, await box.deploy(settings(1), '--history=0', '--allow-mass-prune'));
    assert.deepEqual(Object.keys(actionsOf(unrecorded)), ['ConfigMap/settings']);
    assert.equal((await box.records()).length, 2);
  });

  it('is skipped when an exported namespace is deployed', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1)));
    const notFromKubernetes = '--field-selector=metadata.name!=kube-root-ca.crt';
    const exported = await box.kubectl('get', 'configmaps,secrets', '--output=yaml', notFromKubernetes);
    const run = exits(0, await box.deploy(exported));
    assert.deepEqual(Object.keys(actionsOf(run)), ['ConfigMap/settings']);
    assert.match(run.stderr, /skipped, because it is part of a release history/);
  });

  it('reads as running while its deploy holds the lock, and as interrupted after SIGKILL', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1)));
    const held = await heldDeploy(box, settings(2));
    await until(async () => (await box.records('secrets')).length === 2);
    assert.deepEqual(outline(await box.releases()), ['1 success', '2 running']);

    held.kill('SIGKILL');
    await held.done;
    // It waits until the lock has expired.
    assert.equal(exits(0, await box.run('rollback')).result.rollbackTo, 1);
    assert.deepEqual(outline(await box.releases()), ['1 success', '2 interrupted', '3 success']);
  });
});
