import { hasStatus } from '../kube/errors.js';
import { uniqueBy } from '../model/collections.js';
import { DavitError, formatProblem, type Problem } from '../model/errors.js';
import { groupKind } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { blindNeeds, gapProblems, needsOf, type Permission, pruneNeeds, stepNeeds } from '../plan/access.js';
import type { Change } from '../plan/change.js';
import type { Plan } from '../plan/plan.js';
import type { Resource } from '../plan/resources.js';
import { type DryRunResult, dryRun } from './dry-run.js';
import type { Loaded } from './load.js';
import { findGaps, namingGaps } from './permissions.js';
import { refusalProblems } from './refusals.js';
import { survey } from './survey.js';

/**
 * Makes the plan and has the server try it. Throws every problem of the input and of the plan at once.
 * `onTrial` sees each object as the server would store it.
 */
export async function validate(loaded: Loaded, onTrial?: (trial: DryRunResult) => void): Promise<Plan> {
  const { session, kinds, newNamespace } = loaded;
  // One who only looks needs no right to delete, and a namespace that is yet to be made has no Roles yet.
  const askable = (needs: Permission[]) =>
    session.command === 'diff' ? [] : needs.filter(({ namespace }) => namespace !== newNamespace?.ref.name);
  const check = (needs: Permission[]) => findGaps(session, askable(needs));

  let trying: Promise<[DryRunResult[], Permission[]]> = Promise.resolve([[], []]);
  const surveying = survey(loaded, (draft) => {
    const { steps } = draft;
    trying = Promise.all([
      dryRun(session, draft, kinds),
      check([...stepNeeds(steps, session.settings), ...unread(loaded, steps).flatMap(blindNeeds)]),
    ]);
    // Awaited below, unless the survey throws first.
    trying.catch(() => {});
  });
  const { plan, problems, gaps } = await namingGaps(session, askable(planlessNeeds(loaded)), surveying);
  const [[trials, stepGaps], pruneGaps] = await Promise.all([trying, check(pruneNeeds(plan))]);
  gaps.push(...stepGaps, ...pruneGaps);

  for (const trial of trials) {
    const { step } = trial;
    onTrial?.(trial);
    if ('deferred' in trial) step.deferred = trial.deferred;
    else if ('error' in trial)
      problems.push(...(isGap(trial.error, step, gaps) ? [] : refusalProblems(step.manifest, trial.error)));
    else if (trial.preview.action === 'unchanged' && step.intent === 'write' && step.write.live) step.intent = 'keep';
  }

  const all = [...inFileOrder([...loaded.problems, ...problems]), ...gapProblems(gaps)];
  if (all.length > 0) throw new DavitError(all);
  return plan;
}

/** An account that may not read its inventory gets no plan to ask about. */
function planlessNeeds({ session, members }: Loaded): Permission[] {
  const { namespace, inventory: name } = session.settings;
  if (name === undefined) return [];
  return [
    ...needsOf(TYPES.configMap, { namespace, name }, ['get', 'create', 'update']),
    ...members.flatMap(blindNeeds),
  ];
}

function unread({ members }: Loaded, steps: readonly Change[]): Resource[] {
  const planned = new Set(steps.map(({ manifest }) => manifest));
  return members.filter(({ manifest }) => !planned.has(manifest));
}

function isGap(error: unknown, { type }: Change, gaps: readonly Permission[]): boolean {
  return hasStatus(error, 403) && gaps.some((gap) => groupKind(gap.type) === groupKind(type));
}

export function inFileOrder(problems: readonly Problem[]): Problem[] {
  return uniqueBy(problems, formatProblem).sort(
    (a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
  );
}
