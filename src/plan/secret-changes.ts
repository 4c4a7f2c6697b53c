import type { Problem } from '../model/errors.js';
import { groupKind } from '../model/object.js';
import { listSome } from '../model/text.js';
import { changedKeys, configValuesOf } from '../workloads/config-values.js';
import type { ResourceChange } from './change.js';
import { configAfter, type DryRuns } from './config/consumers.js';

/** An old release may hold a credential that has been rotated since. */
export function secretChanges(changes: readonly ResourceChange[], dryRuns: DryRuns): Problem[] {
  return changes.flatMap((change) => {
    const { ref: resource, action, write } = change;
    if (groupKind(resource) !== 'Secret' || action === 'keep' || !write.live) return [];
    const keys = changedKeys(configValuesOf(write.live), configValuesOf(configAfter(change, dryRuns)));
    const named = `${keys.length > 1 ? 'keys' : 'key'} ${listSome(keys, 20)}`;
    const message = `the rollback changes its ${named}.`;
    return keys.length > 0 ? { resource, message } : [];
  });
}
