import assert from 'node:assert/strict';
import { LAST_APPLIED, lastAppliedOf } from '../../../src/apply/merge/last-applied.js';
import { IMAGE, taskPod } from '../../support/objects.js';
import { mutatePods, skipWithoutWebhooks } from '../../support/webhook.js';
import { writerBox } from '../../support/writer.js';

describe('a webhook that rewrites an immutable field', () => {
  before(skipWithoutWebhooks);

  it('breaks neither the write nor the next one, and image drift is still put back', async () => {
    const box = await writerBox();
    const command = ['sh', '-c', 'echo rewritten'];
    await mutatePods(box.namespace, [{ op: 'replace', path: '/spec/containers/0/command', value: command }]);
    const gated = (name) => taskPod(name, 'true', { pod: { schedulingGates: [{ name: 'example.com/never' }] } });

    for (const method of ['create', 'replace', 'client-side']) {
      const write = await box.plan(gated(method), { method });
      box.requests.length = 0;
      const { object } = await box.writer.write(write);
      assert.deepEqual([box.requests, object.spec.containers[0].command], [['create'], command]);
      assert.equal(object.metadata.annotations[LAST_APPLIED], lastAppliedOf(write.object));
      await box.assertSettled(gated(method), { method });
    }

    await box.edit(gated('client-side'), { spec: { containers: [{ name: 'main', image: 'busybox:drift' }] } });
    assert.equal((await box.write(gated('client-side'))).object.spec.containers[0].image, IMAGE);
  });
});
