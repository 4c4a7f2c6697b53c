import { crashSweep } from '../support/crash-sweep.js';
import { taskPod } from '../support/objects.js';

const task = (script, options) => taskPod('migrate-', script, options);

describe('a deploy with an inventory', () => {
  it('is completed by the next one, whichever write it is killed after', () =>
    crashSweep({ flags: ['--inventory=record'], task })).timeout(600_000);
});
