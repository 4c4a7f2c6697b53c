import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { observeExitCodes } from '../compat/exit-codes.js';
import { RECORDINGS, RELEASES, recording } from '../compat/recordings.js';
import { deploySet, placeForSet, refOf, restore, shrunk } from '../compat/stored-state.js';

const ticketsOf = (objects) =>
  objects
    .filter(({ kind }) => kind === 'Lease')
    .map(({ metadata: { name, annotations } }) => ({
      name,
      last: Number(annotations['state.davit/last-ticket']),
      deployed: Number(annotations['state.davit/deployed-ticket']),
    }));

for (const release of RELEASES) {
  describe(`after an upgrade from ${release}`, () => {
    it('exits with the same codes', async () => {
      assert.deepEqual(await observeExitCodes(), recording(release, 'exit-codes'));
    });

    for (const file of readdirSync(join(RECORDINGS, release, 'stored'))) {
      const name = basename(file, '.json');
      it(`carries on with the set ${name} as that release would, starts its history, and prunes what leaves it`, async () => {
        const { set, objects, repeated, pruned } = recording(release, `stored/${name}`);
        const place = await placeForSet();
        await restore(place, objects);

        assert.deepEqual(await deploySet(place, set), repeated);
        assert.deepEqual(await place.releases(), ['release-1']);
        const [{ name: lease, last }] = ticketsOf(place.fillIn(objects));
        assert.deepEqual(ticketsOf(await place.objects()), [{ name: lease, last: last + 1, deployed: last + 1 }]);

        assert.deepEqual((await deploySet(place, shrunk(set))).actions, pruned.actions);
        const left = place
          .withPlaceholders(await place.objects())
          .filter(({ metadata }) => !metadata.deletionTimestamp);
        assert.deepEqual(
          left.map(refOf).filter((ref) => ref in pruned.actions),
          [refOf(set.manifests[0])],
        );
      });
    }
  });
}
