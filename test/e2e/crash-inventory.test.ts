import { crashSweep } from '../support/crash-sweep.js';

describe('a deploy with an inventory', () => {
  it('is completed by the next one, whichever write it is killed after', () =>
    crashSweep({ flags: ['--inventory=record'], task: 'migrate-' })).timeout(600_000);
});
