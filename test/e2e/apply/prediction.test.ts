// TEST_SEED and TEST_ROUNDS choose another run.
import assert from 'node:assert/strict';
import { ApiError } from '../../../src/kube/errors.js';
import { customKind } from '../../support/custom-kind.js';
import { content, writerBox } from '../../support/writer.js';
import { driftAt, manifestsAt, ROUNDS, SEED } from './random-objects.js';

const METHODS = ['client-side', 'server-side', 'server-side', 'client-side', 'replace', 'server-side'];
const COPIES = 6;

describe(`a preview (seed ${SEED})`, () => {
  it('writes nothing and gives what the write then stores, whichever method came before', async function () {
    this.timeout(ROUNDS * 60_000);
    const [box, { group }] = await Promise.all([writerBox({ forceConflicts: true }), customKind()]);
    let compared = 0;

    async function check(manifest, round, method) {
      const where = `${manifest.metadata.name} by ${method} in round ${round}`;
      const before = round > 0 ? await box.edit(manifest, ...driftAt(round, manifest)) : undefined;
      const [preview] = await Promise.allSettled([box.preview(manifest, { method })]);
      if (before) assert.deepEqual(content(await box.live(manifest)), content(before));
      if (preview.reason instanceof ApiError) return assert.rejects(box.write(manifest, { method }), ApiError, where);
      assert.ifError(preview.reason);

      const summary = ({ action, object }) => ({ where, action, ...content(object) });
      const written = await box.write(manifest, { method });
      assert.deepEqual(summary(preview.value), summary(written));
      assert.deepEqual(summary(await box.preview(manifest, { method })), summary({ ...written, action: 'unchanged' }));
      compared++;
    }

    for (let round = 0; round < ROUNDS; round++) {
      const manifests = manifestsAt(round, group, COPIES);
      await Promise.all(
        manifests.map((manifest, index) => check(manifest, round, METHODS[(index + round) % METHODS.length])),
      );
    }
    assert(compared > ROUNDS * COPIES * 4, `only ${compared} writes were accepted`);
  });
});
