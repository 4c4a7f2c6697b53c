// Facts about the canary of a deploy. Its objects are in `history.canary`, which is read as the history itself is.
import { isTemporary } from '../canary.js';
import type { History, RunRecord } from './history.js';
import { lifeOf } from './objects.js';

export const stepsOf = ({ events }: RunRecord, state: string) =>
  events.filter((it) => it.type === 'canary' && it.state === state);

/** When the last step was said to have passed. checks/canary-steps.ts judges whether it had. */
export const passedAt = (run: RunRecord): number =>
  stepsOf(run, 'passed').find(({ step }) => step === run.flags.canary.split(',').length)?.at ?? Infinity;

/** The creation of each temporary object by a run. */
export const temporariesBy = ({ canary }: History, { name }: RunRecord) =>
  canary.changes.filter(({ type, actor, object }) => type === 'added' && actor === name && isTemporary(object));

export const goneAt = ({ canary }: History, object): number =>
  lifeOf(canary, object).find(({ type }) => type === 'deleted')?.at ?? Infinity;

export const makerOf = ({ canary, runs }: History, object) =>
  runs.find(({ name }) => name === lifeOf(canary, object)[0].actor);

/** The objects that one owns, and that those own. */
export function dependentsOf(history: History, { metadata: { uid } }) {
  const owned = history.canary.changes.filter(
    ({ type, object }) => type === 'added' && object.metadata.ownerReferences?.[0].uid === uid,
  );
  return owned.flatMap(({ object }) => [object, ...dependentsOf(history, object)]);
}

/** Narrows what is known of pods to those of one twin. */
export function isPodOf(history: History, twin) {
  const uids = dependentsOf(history, twin).map(({ metadata }) => metadata.uid);
  return (pod) => uids.includes(pod.metadata.uid);
}

export const twinOf = (history: History, run: RunRecord, name: string) =>
  temporariesBy(history, run).find(({ key }) => key === `Deployment/${name}-canary`)?.object;
