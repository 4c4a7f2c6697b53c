import { uniqueBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { TYPES } from '../../model/resource-type.js';
import type { Need } from '../../plan/access.js';
import { type Inventory, parseInventory } from '../../plan/inventory.js';
import type { Plan } from '../../plan/plan.js';
import { leftTheSet } from '../../plan/prune/candidates.js';
import { dataAtRisk } from '../../plan/prune/data.js';
import { type Candidate, type GuardContext, guard } from '../../plan/prune/guards.js';
import { massPruneProblem } from '../../plan/prune/mass-prune.js';
import { indexDependents, type Surroundings } from '../../plan/prune/surroundings.js';
import { stepProblems, stepWarnings } from '../../plan/review.js';
import { setIdOf } from '../../plan/scope.js';
import { type Step, stepFor } from '../../plan/step.js';
import { hasEnded, runStateOf } from '../../plan/tasks.js';
import type { Session } from '../session.js';
import { readEarlierRuns } from './earlier-runs.js';
import { readMembers } from './live.js';
import type { Loaded } from './load.js';
import { type Owned, readApplied, readRecorded, readSurroundings } from './owned.js';
import { createReads } from './reads.js';

export interface Survey {
  plan: Plan;
  problems: Problem[];
  gaps: Need[];
}

/**
 * Reads the live state and makes the plan. Finding what to prune takes a list of every kind,
 * so `onSteps` hands over the steps before that is done.
 */
export async function survey(loaded: Loaded, onSteps: (steps: Step[]) => void): Promise<Survey> {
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
    onSteps(steps);
    return { steps, earlier, problems: live.problems, gaps: [...live.gaps, ...earlier.gaps] };
  };
  const readOwned = async (): Promise<Owned> => {
    if (!prune) return { objects: [], gone: [] };
    return inventory
      ? readRecorded(session, reads, kinds, inventory, loaded.members)
      : readApplied(session, reads, kinds);
  };
  const [{ steps, earlier, problems, gaps }, owned] = await Promise.all([readSteps(), readOwned()]);

  const declared = [...loaded.filtered, ...loaded.members.map(({ ref }) => ref)];
  const candidates = leftTheSet(owned.objects, steps, declared, scope);
  const forced = steps.filter(
    ({ write, intent }) => write.live && intent === 'write' && write.method === 'replace-force',
  );
  const around = await readSurroundings(
    reads,
    [...candidates, ...forced].flatMap(({ object }) => object.metadata.namespace ?? []),
  );
  const afterRollout = settings.verifyResult && !settings.pruneEarly;
  const prunes = guard(candidates, guardContext(session, { steps, inventory }, around, afterRollout));

  const dependents = indexDependents(around.objects);
  const review = {
    ...settings,
    inventory,
    dataAtRisk: (object: Candidate['object']) =>
      settings.pruneData ? undefined : dataAtRisk(object, around, dependents),
  };
  problems.push(...steps.flatMap((step) => stepProblems(step, review)));
  for (const warning of stepWarnings(steps, review)) session.notice('warning', warning);
  const mass = settings.allowMassPrune ? undefined : massPruneProblem(prunes, steps, inventory?.id);
  if (mass) problems.push(mass);

  const replaced = steps.flatMap(({ type, intent, write }) =>
    intent === 'rerun' && write.live ? { type, object: write.live } : [],
  );
  const leftovers = uniqueBy([...earlier.tasks, ...replaced], ({ object }) => object.metadata.uid).filter(
    ({ object }) => !hasEnded(runStateOf(object, earlier.jobPods)),
  );
  return { plan: { steps, prunes, leftovers, inventory, gone: owned.gone }, problems, gaps };
}

export function guardContext(
  session: Session,
  plan: Pick<Plan, 'steps' | 'inventory'>,
  around: Surroundings,
  afterRollout: boolean,
): GuardContext {
  const { namespace, protectedNamespaces, pruneData } = session.settings;
  const home = namespace || session.cluster.defaultNamespace;
  return {
    steps: plan.steps,
    inventoryId: plan.inventory?.id,
    around,
    afterRollout,
    home,
    protectedNamespaces,
    pruneData,
  };
}

export async function readInventory({ cluster, settings, signal }: Session): Promise<Inventory | undefined> {
  const { namespace, inventory: name } = settings;
  if (name === undefined) return undefined;
  return parseInventory(namespace, name, await cluster.get(TYPES.configMap, { namespace, name }, { signal }));
}
