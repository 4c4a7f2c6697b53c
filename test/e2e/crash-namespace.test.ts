import { crashSweep } from '../support/crash-sweep.js';

describe('a deploy that owns its namespace', () => {
  it('is completed by the next one, whichever write it is killed after', () =>
    crashSweep({ flags: [], task: 'migrate' })).timeout(600_000);
});
