// TEST_SEED and TEST_ROUNDS choose another run. Before 1.31, kubectl keeps nulls in a create, which some seeds show.
import assert from 'node:assert/strict';
import { isKnownUnchanged } from '../../../src/apply/merge/needs-write.js';
import { ApiError } from '../../../src/kube/errors.js';
import { customKind } from '../../support/custom-kind.js';
import { sandbox } from '../../support/sandbox.js';
import { content, writerBox } from '../../support/writer.js';
import { driftAt, manifestsAt, ROUNDS, SEED } from './random-objects.js';

const COPIES = 4;
// kubectl then takes the merge keys from its own types, and does not parse the server's OpenAPI for each object.
const QUICKLY = ['--openapi-patch=false', '--validate=false'];

describe(`client-side apply beside kubectl (seed ${SEED})`, () => {
  it('stores the same objects and records, and leaves the other tool nothing to do', async function () {
    this.timeout(ROUNDS * 60_000);
    const [ours, theirs, { group }] = await Promise.all([writerBox(), sandbox(), customKind()]);
    const planIn = (box, manifests) => Promise.all(manifests.map((manifest) => ours.plan(manifest, {}, box.namespace)));
    const neutral = (object) =>
      JSON.parse(JSON.stringify(content(object)).replaceAll(theirs.namespace, ours.namespace));
    let changes = 0;

    for (let round = 0; round < ROUNDS; round++) {
      const all = manifestsAt(round, group, COPIES);
      const drift = (box) => all.map((manifest) => ours.edit(manifest, ...driftAt(round, manifest), box.namespace));
      if (round > 0) await Promise.all([ours, theirs].flatMap(drift));

      // An edit can clash with drift. Then both tools must be refused.
      const [outcomes, complaints] = await Promise.all([
        Promise.allSettled(all.map((manifest) => ours.write(manifest))),
        theirs.apply(all, ...QUICKLY).then(
          () => '',
          (error) => error.stderr,
        ),
      ]);
      const manifests = all.filter(({ metadata: { name } }, index) => {
        const { reason, value } = outcomes[index];
        if (value?.action === 'configured') changes++;
        if (reason) assert(reason instanceof ApiError && complaints.includes(`"${name}"`), reason);
        return !reason;
      });

      const [byDavit, byKubectl] = await Promise.all([planIn(ours, all), planIn(theirs, all)]);
      for (const [index, write] of byDavit.entries()) {
        const where = `${write.name} in round ${round}`;
        assert.deepEqual({ where, ...neutral(write.live) }, { where, ...neutral(byKubectl[index].live) });
        if (!manifests.includes(all[index])) continue;
        assert(isKnownUnchanged(write), `after davit: ${where}`);
        assert(isKnownUnchanged(byKubectl[index]), `after kubectl: ${where}`);
      }

      await ours.apply(manifests, ...QUICKLY);
      const after = await planIn(ours, all);
      assert.deepEqual(
        after.map(({ live }) => content(live)),
        byDavit.map(({ live }) => content(live)),
      );
    }
    assert(changes > ((ROUNDS - 1) * COPIES * 5) / 2, `only ${changes} changes were tried`);
  });
});
