import assert from 'node:assert/strict';
import { configMap } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { writerBox } from '../../support/writer.js';

/** A Writer whose next real writes meet the faults that are pushed onto `faults`. */
async function faulty() {
  const faults = [];
  const proxy = await faultProxy({ decide: (request) => (request.write ? faults.shift() : undefined) });
  const box = await writerBox({ kubeconfig: proxy.env.KUBECONFIG });
  const accepted = () =>
    proxy.requests.filter(({ write, status }) => write && status < 300).map(({ method }) => method);
  return { box, faults, accepted };
}

const FAULTS = {
  'took effect': { lose: true },
  'took effect behind a 502': { lose: 502 },
  'never arrived': { reset: true },
};

describe('a write whose answer is lost', () => {
  for (const [method, made, changed, writes] of [
    ['client-side', 'created', 'configured', ['POST', 'PATCH']],
    ['server-side', 'serverside-applied', 'serverside-applied', ['PATCH', 'PATCH']],
    ['replace', 'created', 'replaced', ['POST', 'PUT']],
    ['replace-force', 'created', 'replaced', ['POST', 'DELETE', 'POST']],
    ['create', 'created', 'unchanged', ['POST']],
  ]) {
    it(`is made once and reported truly by ${method}`, async () => {
      const { box, faults, accepted } = await faulty();
      for (const [index, [when, fault]] of Object.entries(FAULTS).entries()) {
        const version = (v) => configMap(`app-${index}`, { v });
        const earlier = accepted().length;
        faults.splice(0, Infinity, fault);
        const first = await box.write(version('1'), { method });
        faults.push(...(method === 'replace-force' ? [undefined, fault] : [fault]));
        const second = await box.write(version('2'), { method });

        assert.deepEqual([when, first.action, second.action, accepted().slice(earlier)], [when, made, changed, writes]);
        assert.deepEqual(second.object, await box.live(version()));
        assert.equal(second.object.data.v, method === 'create' ? '1' : '2');
      }
    });
  }

  it('does not take the old object for the new one when both have one manifest', async () => {
    const { box, faults } = await faulty();
    const { object: old } = await box.write(configMap('app'));
    faults.push({ lose: true }, { lose: true });
    const { action, object } = await box.write(configMap('app'), { method: 'replace-force' });
    assert.deepEqual([action, faults], ['replaced', []]);
    assert.notEqual(object.metadata.uid, old.metadata.uid);
  });

  it("does not claim someone else's object as its own creation", async () => {
    const { box, faults } = await faulty();
    const early = await box.plan(configMap('app'), { method: 'create' });
    await box.apply(configMap('app', { by: 'someone' }));
    faults.push({ reset: true });
    assert.equal((await box.writer.write(early)).action, 'unchanged');
  });

  it('finishes a takeover from client-side apply, whichever of its two writes is hit', async () => {
    const { box, faults } = await faulty();
    for (const [index, sequence] of [
      [{ lose: true }],
      [undefined, { lose: true }],
      [undefined, { reset: true }],
    ].entries()) {
      await box.write(configMap(`app-${index}`, { a: '1', b: '2' }));
      faults.push(...sequence);
      const { action, object } = await box.write(configMap(`app-${index}`, { a: '3' }), { method: 'server-side' });
      assert.deepEqual([action, object.data, faults], ['serverside-applied', { a: '3' }, []]);
    }
  });
});

describe('an object that a controller keeps changing', () => {
  for (const method of ['client-side', 'server-side']) {
    it(`cannot starve a ${method} apply`, async () => {
      let beats = 0;
      const beat = () => box.edit(configMap('app'), { data: { beat: `${++beats}` } }).then(() => undefined);
      const proxy = await faultProxy({ decide: (request) => (request.write && beats > 0 ? beat() : undefined) });
      const box = await writerBox({ kubeconfig: proxy.env.KUBECONFIG });
      await box.write(configMap('app', { v: '1' }), { method });
      await beat();
      assert.deepEqual((await box.write(configMap('app', { v: '2' }), { method })).object.data, { v: '2', beat: '3' });
    });
  }
});
