import { crashSweep } from '../support/crash-sweep.js';
import { annotated, job } from '../support/objects.js';

const task = (script, options) => job('migrate', script, { ...options, metadata: annotated({ phase: 'predeploy' }) });

describe('a deploy that owns its namespace', () => {
  it('is completed by the next one, whichever write it is killed after', () => crashSweep({ flags: [], task })).timeout(
    600_000,
  );
});
