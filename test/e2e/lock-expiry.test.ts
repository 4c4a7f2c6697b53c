import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { GATE, heldDeploy, isLease, lockHolders, openGate } from '../support/gates.js';
import { configMap, job, service } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

const headless = (name) => service(name, { clusterIP: 'None' });

describe('a lock that changes hands', () => {
  it('expires after a SIGKILL, and the next deploy lets the migration end before it runs its own', async () => {
    const box = await sandbox();
    const killed = box.start('deploy', migration(`echo first began; ${GATE}; echo first ended`));
    await killed.printed(/first began/);
    killed.kill('SIGKILL');
    const { uid } = (await box.get('job/migrate')).metadata;

    const next = box.start('deploy', migration('echo second began'));
    await next.printed(/waiting for the lock[\s\S]*waits for it to end[\s\S]*first began/);
    assert.equal((await box.get('job/migrate')).metadata.uid, uid);
    await openGate(box, 'migrate');
    assert.match(exits(0, await next.done).stderr, /first ended[\s\S]*second began/);
    assert.deepEqual(await lockHolders(box), []);
  });

  it('stops a deploy whose Lease someone deletes or takes', async () => {
    const takeovers = [
      ['delete', 'lease/davit-namespace'],
      ['patch', 'lease/davit-namespace', '--type=merge', '--patch={"spec":{"holderIdentity":"a colleague"}}'],
    ];
    const [deleted, taken] = await Promise.all(
      takeovers.map(async (takeover) => {
        const box = await sandbox();
        const run = await heldDeploy(box, [configMap('first'), headless('later')]);
        await box.kubectl(...takeover);
        const { stderr } = exits(1, await run.done);
        assert.deepEqual(await box.names('services'), []);
        return { stderr, holders: await lockHolders(box) };
      }),
    );
    assert.match(deleted.stderr, /lost its lock and stopped writing/);
    assert.match(taken.stderr, /lost its lock and stopped writing: a colleague has taken it/);
    assert.deepEqual(taken.holders, ['a colleague']);
  });

  it('keeps a deploy that was cut off from sending its pending write over the next release', async () => {
    const box = await sandbox();
    const cutOff = await heldDeploy(box, configMap('stale'));
    let back = false;
    // Throttled, a write is known not to have landed, so it is sent again and again. The renewals come last.
    cutOff.proxy.decide = (request) => {
      if (!back) return { status: 429 };
      return isLease(request) ? { delayMs: 3000 } : undefined;
    };
    cutOff.proxy.disconnect();
    exits(0, await box.deploy(configMap('fresh')));
    back = true;
    assert.match(exits(1, await cutOff.done).stderr, /lost its lock/);
    assert.deepEqual(await box.names('configmaps'), ['fresh', 'kube-root-ca.crt']);
  });
});

function migration(script) {
  return job('migrate', script, { metadata: { annotations: { 'davit/phase': 'predeploy' } } });
}
