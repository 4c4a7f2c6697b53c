import assert from 'node:assert/strict';
import { deployment, migration, secret, simulate } from '../sim/harness.js';

describe('a Secret from outside the set', () => {
  const leaky = { command: ['no-such-server --db=$(PASSWORD)'], secrets: ['database'] };
  const isSecretRead = ({ verb, kind, name }) => verb === 'get' && kind === 'Secret' && name === 'database';
  async function deploy(sim, object, delayMs) {
    sim.cluster.create(secret(), 'person');
    const intercept = async (call, perform) => {
      if (isSecretRead(call)) await sim.sleep(delayMs);
      return perform();
    };
    const { events, result } = await sim.deploy([object], { intercept });
    assert.equal(result.status, 'failure');
    assert.doesNotMatch(JSON.stringify([events, result]), /correct-horse/);
    return events.filter(({ type }) => type === 'progress' || type === 'verdict');
  }

  for (const object of [
    deployment('web', leaky),
    migration('migrate', leaky),
    migration('migrate', { ...leaky, kind: 'Job' }),
  ]) {
    it(`is masked in every event about a ${object.kind}, and the verdict still comes last`, () =>
      simulate(async (sim) => {
        const events = await deploy(sim, object, 1500);
        assert.equal(events.at(-1).type, 'verdict');
        assert.match(events.at(-1).message, /--db=\*\*\*/);
      }));
  }

  it("keeps a pod's text out of the events for as long as it cannot be read", () =>
    simulate(async (sim) => {
      const verdict = (await deploy(sim, deployment('web', leaky), 50_000)).at(-1);
      assert.equal(verdict.reason, 'ContainerCannotStart');
      assert.match(verdict.message, /withheld/);
      await sim.sleep(50_000);
    }));

  it("keeps a task's log out of the events if the read fails", () =>
    simulate(async (sim) => {
      sim.cluster.create(secret(), 'person');
      const intercept = (call, perform) => (isSecretRead(call) ? Promise.reject(new Error('no answer')) : perform());
      const task = migration('migrate', { secrets: ['database'], log: ['using $(PASSWORD)'] });
      const { events, result } = await sim.deploy([task], { intercept });
      assert.equal(result.status, 'success');
      assert.doesNotMatch(JSON.stringify(events), /correct-horse/);
      assert.match(JSON.stringify(events), /is incomplete: Secret\/database could not be read/);
    }));

  it("is read again after a failed read, and the task's log then follows", () =>
    simulate(async (sim) => {
      sim.cluster.create(secret(), 'person');
      const isAway = (call) => isSecretRead(call) && sim.now() < 10_000;
      const intercept = (call, perform) => (isAway(call) ? Promise.reject(new Error('no answer')) : perform());
      const task = migration('migrate', { secrets: ['database'], log: ['using $(PASSWORD)'], runMs: 60_000 });
      const { events } = await sim.deploy([task], { intercept });
      assert.equal(events.find(({ type }) => type === 'log').text, 'using ***');
    }));

  it('does not hide a missing image when it cannot be read', () =>
    simulate(async (sim) => {
      const verdict = (await deploy(sim, deployment('web', { secrets: ['database'], image: 'missing' }), 50_000)).at(
        -1,
      );
      assert.match(verdict.message, /image missing was not found; .*withheld/);
      await sim.sleep(50_000);
    }));

  for (const make of [deployment, migration]) {
    it(`is masked in a ${make.name} although it changed after the first trouble`, () =>
      simulate(async (sim) => {
        sim.cluster.create(secret('database', { PASSWORD: 'old-password' }), 'person');
        const options = { secrets: ['database', 'late'], log: ['using $(PASSWORD)'], runMs: 500, exitCode: 1 };
        const run = sim.start('deploy', [make('web', options)]);
        await sim.until(() => run.events.some(({ state }) => state === 'trouble'));
        sim.cluster.update('Secret', 'database', (live) => ({ ...live, data: secret().data }), 'operator');
        sim.cluster.create(secret('late', { OTHER: 'another-value' }), 'operator');
        assert.deepEqual((await run.done).result.resources[0].explanation.logs[0].lines, ['using ***']);
      }));
  }

  for (const status of ['False', 'True']) {
    it(`is masked where an operator copies it into a condition that is ${status}`, () =>
      simulate(async (sim) => {
        sim.cluster.create(secret(), 'person');
        const { template } = deployment('web', leaky).spec;
        const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'web' }, spec: { template } };
        const run = sim.start('deploy', [widget], { globalTimeoutMs: 20_000 });
        await sim.until(() => sim.cluster.get('Widget', 'web'));
        const conditions = [{ type: 'Ready', status, message: 'started with --db=correct-horse' }];
        const report = (live) => ({ ...live, status: { observedGeneration: 1, conditions } });
        sim.cluster.update('Widget', 'web', report, 'operator', { subresource: 'status' });
        const text = JSON.stringify((await run.done).events);
        assert.match(text, /--db=\*\*\*/);
        assert.doesNotMatch(text, /correct-horse/);
      }));
  }

  it('is not read by a healthy deploy', () =>
    simulate(async (sim) => {
      sim.cluster.create(secret(), 'person');
      const calls = [];
      const intercept = (call, perform) => calls.push(call) && perform();
      const { result } = await sim.deploy([deployment('web', { secrets: ['database'] })], { intercept });
      assert.equal(result.status, 'success');
      assert.deepEqual(calls.filter(isSecretRead), []);
    }));
});
