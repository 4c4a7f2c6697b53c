import assert from 'node:assert/strict';
import { customKind } from '../support/custom-kind.js';
import { exits } from '../support/davit.js';
import { sandbox } from '../support/sandbox.js';

describe('a custom resource whose status the test drives', () => {
  for (const [where, statusOf] of [
    ['in its status', (observedGeneration, ready) => ({ observedGeneration, conditions: [ready] })],
    ['as a string', (generation, ready) => ({ observedGeneration: `${generation}`, conditions: [ready] })],
    ['on the condition', (observedGeneration, ready) => ({ conditions: [{ ...ready, observedGeneration }] })],
  ]) {
    it(`passes only by a current Ready, with the generation ${where}`, async () => {
      const [box, { widget, resource }] = await Promise.all([sandbox(), customKind({ status: true })]);
      const report = (generation, status, message) => {
        const patch = JSON.stringify({ status: statusOf(generation, { type: 'Ready', status, message }) });
        return box.kubectl('patch', resource, 'w', '--subresource=status', '--type=merge', '--patch', patch);
      };
      await box.apply(widget('w', { size: 1 }));
      await report(1, 'True', 'one is ready');

      const run = box.start('deploy', widget('w', { size: 2 }), ['--settle', '0']);
      await run.printed(/waiting for its controller/);
      await report(2, 'False', 'resizing');
      await run.printed(/resizing/);
      await report(2, 'True', 'two are ready');
      assert.equal(exits(0, await run.done).resource('Widget/w').message, 'two are ready');
    });
  }

  it('is unverified with no status, which fails only under --require-verified', async () => {
    const [box, { widget }] = await Promise.all([sandbox(), customKind()]);
    assert.equal(exits(0, await box.deploy(widget('w'))).resource('Widget/w').verdict, 'unverified');
    exits(1, await box.deploy(widget('w'), '--require-verified'));
  });
});
