// Which observations a wait may rely on, and the requests that replace the others.

import type { Needs } from '../../health/evaluate.js';
import { laterOf } from '../../kube/object-index.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import {
  type ClusterView,
  type Effect,
  type Fetched,
  NEVER,
  RETRY_MS,
  type Transition,
  type WaitSpec,
  type WaitState,
} from './types.js';

/** How long before the wait a target may have been read or written, and still count as observed by it. */
export const FRESH_MS = 1000;

export function isTargetFresh({ target, startedAt, isVerdict }: WaitSpec): boolean {
  return !isVerdict || (target.observedAt !== undefined && target.observedAt >= startedAt - FRESH_MS);
}

/** The target's latest known version. It is `unknown` until the cluster has answered. */
export function liveObject(spec: WaitSpec, { fetched }: WaitState, view: ClusterView): Fetched | 'unknown' {
  const { cached } = view;
  if (typeof fetched === 'string') return fetched;
  if (cached === 'deleted') return 'gone';
  const informer = view.informer(spec.target.type);
  if (!informer || informer.state === 'loading') return 'unknown';

  const wasListed = informer.listedAt >= spec.startedAt;
  const isCacheFresh = isTargetFresh(spec) || informer.listedAt >= oldestList(spec);
  // A watch that is older than the write may not have delivered it yet, so only a newer list proves an absence.
  if (!cached && informer.state === 'live') return wasListed ? 'gone' : 'unknown';
  if (!fetched && !(cached && isCacheFresh)) return 'unknown';
  return [cached, fetched].filter((version) => version !== undefined).reduce(laterOf, spec.target.object);
}

/** The first of a rule's needs that has not been observed recently enough. Until it is, the result does not count. */
export function missingNeed(spec: WaitSpec, needs: Needs, view: ClusterView): string | undefined {
  const missing = kindsIn(needs).find((type) => {
    const state = view.informer(type)?.state;
    return state !== 'denied' && (state !== 'live' || isOutdated(spec, type, view));
  });
  if (missing) return `the list of ${missing.plural}`;
  return needs.clusterTime && !view.hasClusterTime ? "the cluster's time" : undefined;
}

/** Events only add detail, so no wait depends on them. */
export function kindsIn({ queries }: Needs): ResourceType[] {
  return [...new Set(queries.map(({ type }) => type))].filter((type) => type !== TYPES.event);
}

/** The kinds of the target and of these needs that can be listed again. */
export function liveKindsOf(spec: WaitSpec, needs: Needs, view: ClusterView): ResourceType[] {
  return [spec.target.type, ...kindsIn(needs)].filter((type) => view.informer(type)?.state === 'live');
}

/** An informer that an earlier wait started may lag, or its watch may have gone silent. */
function isOutdated(spec: WaitSpec, type: ResourceType, view: ClusterView): boolean {
  const informer = view.informer(type);
  return spec.isVerdict && informer?.state === 'live' && informer.listedAt < oldestList(spec);
}

function oldestList(spec: WaitSpec): number {
  return spec.startedAt - (isTargetFresh(spec) || spec.isRecheck ? FRESH_MS : 0);
}

/** The requests that make up for what the informers cannot show, and when the next one is due. */
export function catchUp(
  spec: WaitSpec,
  before: WaitState,
  needs: Needs,
  view: ClusterView,
): Transition & { wakeAt: number } {
  const { type } = spec.target;
  const ownState = view.informer(type)?.state;
  // A watch gets a moment to deliver a recent write by itself.
  const firstTryAt = spec.startedAt + (isTargetFresh(spec) && ownState !== 'denied' ? RETRY_MS : 0);
  const mustPoll = ownState === 'denied' || ownState === 'failing';
  const getAt = mustPoll ? (before.nextGetAt ?? firstTryAt) : NEVER;

  const outdated = kindsIn(needs).filter((kind) => isOutdated(spec, kind, view));
  const mustListOwn = ownState === 'live' && liveObject(spec, before, view) === 'unknown';
  const kinds = mustListOwn && view.now >= firstTryAt ? [type, ...outdated] : outdated;
  const listAt = Math.max(before.nextListAt ?? 0, kinds.length > 0 ? view.now : mustListOwn ? firstTryAt : NEVER);

  const state = { ...before };
  const effects: Effect[] = [];
  if (getAt <= view.now) {
    state.nextGetAt = NEVER;
    effects.push({ type: 'get' });
  }
  if (listAt <= view.now) {
    state.nextListAt = NEVER;
    effects.push({ type: 'list', kinds });
  }
  return { state, effects, wakeAt: Math.min(NEVER, ...[getAt, listAt].filter((time) => time > view.now)) };
}
