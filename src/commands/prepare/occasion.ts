// Finds out whether a deploy is the first of its set. plan/hooks/first-deploy.ts has the rule.

import { sampleOf } from '../../engine/releases/describe.js';
import { historyAddressOf, homeNamespaceOf, type Session } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import { describeRef, type ObjectRef, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { mayRunCode, showsLiveApplication, signOfUpgrade } from '../../plan/hooks/first-deploy.js';
import type { Occasion } from '../../plan/hooks/read.js';
import type { Situation } from '../../plan/hooks/schedule.js';
import type { Kinds } from '../../plan/kinds.js';
import { isGood } from '../../releases/choose.js';
import { forgetCommand, unfinishedInstall } from '../../releases/first-deploy.js';
import { type History, parseHistory } from '../../releases/history.js';
import { readHeaders } from '../../releases/read.js';
import { appliedInScope, findLive, inventoryMembers, isAnyDue, refsOf } from '../../snapshot/live-members.js';
import { createReader } from '../../snapshot/reader.js';
import { isWorkload } from '../../workloads/rollout.js';
import { isReadOnly } from './read-only.js';

export interface FoundOccasion extends Situation {
  occasion: Occasion;
  /** Why it is an upgrade, if the history has no release that succeeded, so that someone may expect a first deploy. */
  doubt?: string;
}

export interface Evidence {
  /** What a first deploy would write. Undefined for a chart that has not been rendered yet. */
  resources?: readonly Resource[];
  /** The objects of the Helm release that is taken over. */
  released: readonly ObjectRef[];
  hasHelmSucceeded: boolean;
}

export async function findOccasion(session: Session, kinds: Kinds, evidence: Evidence): Promise<FoundOccasion> {
  const { settings } = session;
  const { resources = [], released } = evidence;
  const reader = createReader(session);
  const named = resources.filter(({ object }) => object.metadata.name !== undefined).map(({ ref }) => ref);
  const [kept, declared, listed] = await Promise.all([
    historyOf(session),
    findLive(reader, kinds, [...named, ...released]),
    inventoryMembers(reader, kinds, settings.scope),
  ]);
  const objects = resources.map(({ object }) => object);
  const sample = sampleOf(objects, settings);
  const inKept = kept && unfinishedInstall(kept, { sample });
  if (settings.history === 0 && inKept) session.notice('warning', staysUnfinished(kept));
  const history = settings.history === 0 ? undefined : kept;
  const hasSucceeded = evidence.hasHelmSucceeded || history?.headers.some(isGood);
  const upgrade = (doubt: string): FoundOccasion => ({ occasion: 'upgrade', ...(!hasSucceeded && { doubt }) });

  const recorded = history && inKept;
  const mayHaveSucceeded =
    recorded?.openTasks && !(await isAnyDue(reader, homeNamespaceOf(session), recorded.openTasks));
  const unfinished = mayHaveSucceeded ? undefined : recorded;
  const known = [declared, listed];
  // Every object may have been renamed. That takes further reads to see, so they come last.
  if (!settings.inventory && !unfinished && !declared.live.some(mayRunCode))
    known.push(
      await (sample
        ? findLive(reader, kinds, formerObjects(history, resources, kinds))
        : appliedInScope(reader, kinds, settings)),
    );

  const live = known.flatMap((found) => found.live);
  const sign = signOfUpgrade(live, unfinished);
  const [unread] = known.flatMap((found) => found.unread);
  if (sign) {
    const cause = `${describeRef(refOf(sign))} ${unfinished ? 'was deployed by something else' : 'is live'}`;
    const hasWorkloads = objects.some(isWorkload);
    return { ...upgrade(cause), nothingRuns: hasWorkloads && !hasSucceeded && !unread && !live.some(mayRunCode) };
  }
  if (unfinished) return { occasion: 'install', isRepeated: live.some(showsLiveApplication) };
  // A preview with read access only shows what the deploy is likeliest to find. That one looks for itself.
  if (unread && (hasSucceeded || !isReadOnly(session))) return upgrade(`${unread} could not be read`);
  // Of a set that has only hooks, nothing is ever live.
  const leavesNoSign = evidence.resources && !objects.some(showsLiveApplication);
  return { occasion: leavesNoSign && (hasSucceeded ?? true) ? 'upgrade' : 'install' };
}

function staysUnfinished(history: History): string {
  const cause = 'The history shows a first deploy that did not succeed, and --history 0 does not change that.';
  return `${cause} A later deploy may run the install hooks. To rule that out, run: ${forgetCommand(history)}`;
}

/** Under --no-prune, applications share a history. A good release that ran one of these tasks was this application's. */
function formerObjects(history: History | undefined, resources: readonly Resource[], kinds: Kinds): ObjectRef[] {
  const names = new Set(resources.map(({ ref }) => describeRef(ref)));
  const own = history?.headers.filter((header) => isGood(header) && header.tasks.some((task) => names.has(task)));
  return refsOf(own?.flatMap(({ sample = [] }) => sample) ?? [], history?.namespace ?? '', kinds.all).map(
    ({ ref }) => ref,
  );
}

/** Undefined if it cannot be read. */
async function historyOf(session: Session): Promise<History | undefined> {
  const address = historyAddressOf(session);
  try {
    return parseHistory(address, await readHeaders(session, address), []);
  } catch (error) {
    session.signal.throwIfAborted();
    if (error instanceof DavitError) return undefined;
    throw error;
  }
}
