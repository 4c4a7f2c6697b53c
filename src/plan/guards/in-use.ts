import { digString } from '../../model/json.js';
import { controllerOf, describeRef, groupKind, type KubeObject, refOf } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import { isWorkloadOrPod } from '../../workloads/rollout.js';
import { isJob } from '../../workloads/task-ending.js';
import { hasEnded, taskStateOf } from '../../workloads/tasks.js';
import { isExpiry } from '../canary/leftovers.js';
import type { Graph, Link } from '../graph/graph.js';
import type { LiveGraph } from '../graph/live.js';
import { needsOperator } from '../graph/operators.js';
import { type Relation, referencesOf } from '../graph/references.js';
import type { Prune, Skip } from '../plan.js';
import type { RelatedSnapshot } from '../snapshot.js';
import { takenAlong } from './cascade.js';

const USED_BY_PODS = ['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'ServiceAccount'];
const NEEDS: Relation[] = ['uses', 'lists', 'calls', 'depends-on'];

export interface Usage {
  graph: LiveGraph;
  related: RelatedSnapshot;
  /** The graph of the set's manifests. */
  manifests: Graph;
  operatorsOf(object: KubeObject): KubeObject[];
}

/** Those whose deletion is only put off. */
const DUE_LATER: (Skip['guard'] | undefined)[] = ['Terminating', 'Data', 'InUse'];

/** The UID of an object that is needed, and why. */
type Reason = [uid: string | undefined, message: string];

/** Skips an object if one that remains needs it, or needs anything that would be deleted with it. */
export function inUseGuard(
  remaining: readonly KubeObject[],
  prunes: readonly Prune[],
  usage: Usage,
): (candidate: KubeObject) => Skip | undefined {
  const { graph, related } = usage;
  const users = remaining.filter(isActive);
  const unfinalized = prunes.filter(
    ({ object, skip }) => DUE_LATER.includes(skip?.guard) && needsOperator(object, graph),
  );
  const reasons = new Map([
    ...remaining.filter(isEndedPod).flatMap((pod) => heldByEndedPod(pod, usage)),
    ...unfinalized.flatMap(({ object }) => neededToFinalize(object, usage)),
    ...users.flatMap((user) => neededBy(user, usage)),
  ]);

  function mayBeUsed(object: KubeObject): string | undefined {
    const { namespace = '', name } = object.metadata;
    if (USED_BY_PODS.includes(groupKind(object)) && related.podsUnknownIn.includes(namespace))
      return 'a pod may still use it, and pods could not be listed';
    const unknown = related.ownedUnknownIn?.find((listing) => listing.namespace === namespace);
    if (!unknown || !isCustomResource(object)) return undefined;
    if (!unknown.forbidden) return 'it may own an object that is still used, and what it owns could not be listed';
    // An account that may never list Secrets has to be able to prune, so this goes by the name that most operators give.
    const user = users.find((user) =>
      referencesOf(user).some((used) => used.kind === 'Secret' && used.namespace === namespace && used.name === name),
    );
    return (
      user && `it may own Secret/${name}, which ${describeRef(refOf(user))} still uses, and Secrets may not be listed`
    );
  }

  return (candidate) =>
    takenAlong(candidate, graph, (object) => {
      const message = reasons.get(object.metadata.uid) ?? mayBeUsed(object);
      return message ? { guard: 'InUse', message } : undefined;
    });
}

function neededBy(user: KubeObject, { graph, manifests }: Usage): Reason[] {
  const name = describeRef(refOf(user));
  const links = graph.linksFrom(user);
  const isBackend = ({ relation, to }: Link) => relation === 'calls' && isWorkloadOrPod(to);
  const hasNewBackend = links.some(isBackend) && manifests.linksFrom(user).some(isBackend);
  return links
    .filter((link) => NEEDS.includes(link.relation) && !(hasNewBackend && isBackend(link)))
    .map(({ to }) => [to.metadata.uid, `${name} still uses it`]);
}

function isEndedPod(object: KubeObject): boolean {
  return groupKind(object) === 'Pod' && !object.metadata.deletionTimestamp && !isActive(object);
}

/** Kubernetes would keep such a claim terminating, which blocks its name, for as long as the pod exists. */
function heldByEndedPod(pod: KubeObject, { graph }: Usage): Reason[] {
  const claims = graph.targetsOf(pod, 'uses').filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const message = `${describeRef(refOf(pod))} has ended, but holds it until that pod is deleted`;
  return digString(pod, 'spec', 'nodeName') ? claims.map(({ metadata }) => [metadata.uid, message]) : [];
}

function neededToFinalize(object: KubeObject, { graph, operatorsOf }: Usage): Reason[] {
  const isTerminating = Boolean(object.metadata.deletionTimestamp);
  const state = isTerminating
    ? 'is still terminating, and may need it'
    : 'has a finalizer, and may need it to be deleted';
  const links = isTerminating ? graph.linksFrom(object) : [];
  const named = links.flatMap(({ relation, to }) => (relation === 'belongs' || NEEDS.includes(relation) ? to : []));
  return [...named, ...operatorsOf(object)].map(({ metadata }) => [
    metadata.uid,
    `${describeRef(refOf(object))} ${state}`,
  ]);
}

function isActive(object: KubeObject): boolean {
  if (object.metadata.deletionTimestamp) return false;
  if (isJob(object)) return !hasEnded(taskStateOf(object, [])) && !isExpiry(object);
  if (groupKind(object) === 'Pod') return !['Succeeded', 'Failed'].includes(digString(object, 'status', 'phase') ?? '');
  // A Deployment's old ReplicaSets are history. Those that still have pods are covered by the pods.
  return !(object.kind === 'ReplicaSet' && controllerOf(object));
}
