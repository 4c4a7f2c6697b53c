import type { Problem } from '../model/errors.js';
import { setIdOf } from '../model/scope.js';
import type { Permission } from '../plan/access.js';
import { stepFor } from '../plan/change.js';
import { leftoversOf } from '../plan/leftovers.js';
import type { Plan } from '../plan/plan.js';
import { leftTheSet } from '../plan/prune/candidates.js';
import { dataAtRisk } from '../plan/prune/data.js';
import { deletedBy, doomedWith } from '../plan/prune/doomed.js';
import { type Candidate, guard, holdsTheSet } from '../plan/prune/guards.js';
import { massPruneProblem } from '../plan/prune/mass-prune.js';
import { holdsWhatStays } from '../plan/prune/ownership-guards.js';
import { indexDependents } from '../plan/prune/surroundings.js';
import { stepProblems } from '../plan/review.js';
import { pruneWarnings, stepWarnings } from '../plan/warnings.js';
import { readEarlierRuns } from './earlier-runs.js';
import { readMembers } from './live.js';
import type { Loaded } from './load.js';
import { type Owned, readApplied, readInventory, readRecorded } from './owned.js';
import { createReads } from './reads.js';
import { guardContext, readSurroundings } from './surroundings.js';

export interface Survey {
  plan: Plan;
  problems: Problem[];
  gaps: Permission[];
}

/**
 * Reads the live state and makes the plan. Finding what to prune takes a list of every kind,
 * so `onSteps` hands over the steps before that is done.
 */
export async function survey(
  loaded: Loaded,
  onSteps: (draft: Pick<Plan, 'steps' | 'leftovers'>) => void,
): Promise<Survey> {
  const { session, kinds } = loaded;
  const { settings } = session;
  const { scope } = settings;
  const reads = createReads(session);
  const setId = setIdOf(scope);
  // With a part of the input unreadable, it would seem that this part had left the set.
  const prune = settings.prune && loaded.problems.length === 0;

  const inventory = await readInventory(session);
  const runners = [...loaded.members.map(({ ref }) => ref), ...(inventory?.refs ?? [])].filter(({ kind }) =>
    ['Pod', 'Job'].includes(kind),
  );
  const namespaces = [scope.namespace, ...runners.map(({ namespace }) => namespace)];

  const readSteps = async () => {
    const [live, earlier] = await Promise.all([
      readMembers(session, reads, loaded.members, kinds),
      readEarlierRuns(reads, setId, namespaces, loaded.members),
    ]);
    const context = { ...settings, setId, inventoryId: inventory?.id, pods: earlier.jobPods };
    const steps = live.members.map(({ live, ...member }) => stepFor(member, live, context));
    const leftovers = leftoversOf(earlier.tasks, steps, earlier.jobPods);
    onSteps({ steps, leftovers });
    return { steps, leftovers, problems: live.problems, gaps: [...live.gaps, ...earlier.gaps] };
  };
  const readOwned = async (): Promise<Owned> => {
    if (!prune) return { objects: [], gone: [] };
    return inventory
      ? readRecorded(session, reads, kinds, inventory, loaded.members)
      : readApplied(session, reads, kinds);
  };
  const [{ steps, leftovers, problems, gaps }, owned] = await Promise.all([readSteps(), readOwned()]);

  const declared = [...loaded.filtered, ...loaded.members.map(({ ref }) => ref)];
  const candidates = leftTheSet(owned.objects, steps, declared, scope);
  const around = await readSurroundings(session, reads, kinds, deletedBy({ steps, prunes: candidates }));
  const afterRollout = settings.verifyResult && !settings.pruneEarly;
  const guarding = guardContext(session, { steps, inventory }, around, afterRollout);
  const prunes = guard(candidates, guarding);

  const dependents = indexDependents(around.objects);
  const review = {
    ...settings,
    inventory,
    dataAtRisk: (object: Candidate['object']) =>
      settings.pruneData ? undefined : dataAtRisk(object, around, dependents),
    holdsWhatStays: (object: Candidate['object']) =>
      (
        holdsWhatStays(around.contents?.get(object.metadata.uid ?? ''), inventory?.id) ??
        holdsTheSet(object, guarding, dependents)
      )?.message,
  };
  problems.push(...steps.flatMap((step) => stepProblems(step, review)));
  for (const warning of [...stepWarnings(steps, settings), ...pruneWarnings(steps, prunes, settings)])
    session.notice('warning', warning);
  const mass = settings.allowMassPrune
    ? undefined
    : massPruneProblem(prunes, { steps, inventoryId: inventory?.id, blank: loaded.blank });
  if (mass) problems.push(mass);

  const doomed = doomedWith(deletedBy({ steps, prunes }), dependents);
  return { plan: { steps, prunes, doomed, leftovers, inventory, gone: owned.gone }, problems, gaps };
}
