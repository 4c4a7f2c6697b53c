import { afterRollout, projectedObject } from '../../src/plan/end-state.js';
import { buildLiveGraph } from '../../src/plan/graph/live.js';
import { guardPrunes } from '../../src/plan/guards/prune.js';
import { typeFor } from '../support/planning.js';

const candidate = (object) => ({ type: typeFor(object), object });

/** Runs the prune guards on these live objects. */
export function guarded(objects, { related: others = [], changes = [], rollsOut, ...options } = {}) {
  const { podsUnknownIn = [], claimsUnknownIn = [], ownedUnknownIn, caller } = options;
  const related = { objects: others, podsUnknownIn, claimsUnknownIn, ownedUnknownIn, caller };
  const candidates = objects.map(candidate);
  const graph = buildLiveGraph(related, changes, candidates);
  const context = { homeNamespace: 'shop', protectedNamespaces: ['kube-system'], ...options, changes, related, graph };
  const projected = changes.map((change) => projectedObject(change));
  return guardPrunes(candidates, context, rollsOut ? afterRollout(context, changes, projected) : others);
}
export const guardsOf = (...args) => guarded(...args).map(({ skip }) => skip?.guard);
