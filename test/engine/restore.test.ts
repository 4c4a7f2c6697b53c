import assert from 'node:assert/strict';
import { configMap, deployment, headersIn, migration, simulate } from '../sim/harness.js';
import { broken, corruptBody, deployAll, historyOf, running, shop, version, warned } from './release-support.js';
import { ends, errorsOf } from './support.js';

const UNDO = { rollbackOnFailure: true };

/** Deploys a broken release with --rollback-on-failure, and gives where that has gone. */
async function failAndUndo(sim, n) {
  const run = ends('failure', await sim.deploy(broken(n), UNDO));
  assert.doesNotMatch(errorsOf(run), /the rollback failed/);
  assert.equal(headersIn(historyOf(sim)).at(-1).restoredTo, run.result.rollbackTo);
  return [run.result.rollbackTo, running(sim)];
}

describe('--rollback-on-failure, after a release that was not good', () => {
  const BROKEN = {
    'its image': ['failure', broken(2)],
    'a migration that failed after its configuration had changed': [
      'failure',
      [...shop(2).with(1, shop(1)[1]), migration('migrate', { exitCode: 1 })],
    ],
    'an image that --no-verify-result let pass': ['success', broken(2), { verifyResult: false }],
  };
  for (const [cause, [status, objects, options]] of Object.entries(BROKEN)) {
    it(`ends on the last good release if that one was broken by ${cause}`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1)]);
        ends(status, await sim.deploy(objects, options));
        await sim.sleep(10_000);
        assert.deepEqual(await failAndUndo(sim, 3), [1, version(1)]);
        assert.deepEqual(await failAndUndo(sim, 4), [1, version(1)]);
      }));
  }

  const HEALTHY = {
    'timed out': ['timeout', { timeoutMs: 10_000 }],
    'was deployed with --no-verify-result': ['success', { verifyResult: false }],
  };
  for (const [what, [status, options]] of Object.entries(HEALTHY)) {
    it(`returns to a release that ${what}, and became healthy later`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1)]);
        ends(status, await sim.deploy(shop(2, { readyAfterMs: 30_000 }), options));
        await sim.sleep(60_000);
        assert.deepEqual(await failAndUndo(sim, 3), [2, version(2)]);
      }));
  }

  it('keeps the Secret of a release whose migration failed, while all is running, since it may have been rotated', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      ends('failure', await sim.deploy([...shop(2), migration('migrate', { exitCode: 1 })]));
      assert.deepEqual(await failAndUndo(sim, 3), [2, 'shop:1 mode-2 password-2']);
    }));

  it('deletes nothing that the good release lacks, and names it', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      await sim.deploy(broken(2));
      const run = await sim.deploy([...broken(3), configMap('extra')], UNDO);
      assert.match(warned(run).join(), /stay as they are: ConfigMap\/extra/);
      assert.deepEqual([running(sim), Boolean(sim.cluster.get('ConfigMap', 'extra'))], [version(1), true]);
    }));

  for (const [which, objects] of [
    ['has written', broken(3)],
    ['has left unchanged', broken(3).with(0, shop(2)[0])],
    ['does not declare', broken(3).slice(1)],
  ]) {
    it(`keeps a hotfix, made during the deploy, of an object that the deploy ${which}`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1)]);
        await sim.deploy(broken(2));
        const deploy = sim.deploy(objects, UNDO);
        await sim.until(() => running(sim).startsWith('missing:3'));
        sim.cluster.update(
          'ConfigMap',
          'settings',
          ({ data }) => void Object.assign(data, { MODE: 'hotfix' }),
          'alice',
        );
        const run = ends('failure', await deploy);
        assert.deepEqual([running(sim), run.result.rollbackTo], ['shop:1 hotfix password-1', undefined]);
        assert.match(warned(run).join(), /someone else changed it during this deploy/);
      }));
  }

  it('undoes only its own writes, and says why, if the good release cannot be read', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      await sim.deploy(broken(2));
      corruptBody(sim, 1);
      const run = ends('failure', await sim.deploy(broken(3), UNDO));
      assert.match(warned(run).join(), /release 1 cannot be restored, so only this deploy is undone/);
      assert.equal(running(sim), 'missing:2 mode-2 password-2');
    }));
});

describe('--rollback-on-failure, with two applications that are deployed with --no-prune', () => {
  const SHARED = { prune: false };
  const blog = (image) => [deployment('blog', { image })];
  const blogImage = (sim) => sim.cluster.get('Deployment', 'blog').spec.template.spec.containers[0].image;

  it("does not take the other application's good release for its own", () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), blog('blog:1')], SHARED);
      await sim.deploy(blog('missing:2'), SHARED);
      ends('failure', await sim.deploy(broken(4), { ...SHARED, ...UNDO }));
      assert.deepEqual([running(sim), blogImage(sim)], [version(1), 'missing:2']);
    }));

  it('restores its own good release, and leaves the other application alone', () =>
    simulate(async (sim) => {
      await deployAll(sim, [blog('blog:1'), shop(2)], SHARED);
      await sim.deploy(broken(3), SHARED);
      ends('failure', await sim.deploy(broken(4), { ...SHARED, ...UNDO }));
      assert.deepEqual([running(sim), blogImage(sim)], [version(2), 'blog:1']);
    }));
});
