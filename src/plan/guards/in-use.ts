import { digString } from '../../model/json.js';
import { controllerOf, describeRef, groupKind, groupOf, type KubeObject, refOf } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import { isWorkloadOrPod } from '../../workloads/rollout.js';
import { isJob } from '../../workloads/task-ending.js';
import { hasEnded, taskStateOf } from '../../workloads/tasks.js';
import type { Graph, Link } from '../graph/graph.js';
import type { LiveGraph } from '../graph/live.js';
import { needsOperator } from '../graph/operators.js';
import { type Relation, referencesOf } from '../graph/references.js';
import type { Skip } from '../plan.js';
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

/** Skips an object if one that remains needs it, or needs anything that would be deleted with it. */
export function inUseGuard(
  remaining: readonly KubeObject[],
  usage: Usage,
): (candidate: KubeObject) => Skip | undefined {
  const { graph, related } = usage;
  const users = remaining.filter((object) => isActive(object, graph));
  const reasons = new Map(users.flatMap((user) => neededBy(user, usage)));

  function mayBeUsed(object: KubeObject): string | undefined {
    const { namespace = '', name } = object.metadata;
    if (USED_BY_PODS.includes(groupKind(object)) && related.podsUnknownIn.includes(namespace))
      return 'a pod may still use it, and pods could not be listed';
    const unknown = related.ownedUnknownIn?.find((listing) => listing.namespace === namespace);
    if (!unknown || !isCustomGroup(groupOf(object.apiVersion))) return undefined;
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

/** The UID of each object that this one needs, and why. */
function neededBy(user: KubeObject, { graph, manifests, operatorsOf }: Usage): [string | undefined, string][] {
  const name = describeRef(refOf(user));
  const links = graph.linksFrom(user);
  if (user.metadata.deletionTimestamp) {
    const needed = links
      .filter(({ relation }) => relation === 'belongs' || NEEDS.includes(relation))
      .map(({ to }) => to);
    return [...needed, ...operatorsOf(user)].map(({ metadata }) => [
      metadata.uid,
      `${name} is still terminating, and may need it`,
    ]);
  }
  const isBackend = ({ relation, to }: Link) => relation === 'calls' && isWorkloadOrPod(to);
  const hasNewBackend = links.some(isBackend) && manifests.linksFrom(user).some(isBackend);
  return links
    .filter((link) => NEEDS.includes(link.relation) && !(hasNewBackend && isBackend(link)))
    .map(({ to }) => [to.metadata.uid, `${name} still uses it`]);
}

function isActive(object: KubeObject, graph: Graph): boolean {
  if (object.metadata.deletionTimestamp) return needsOperator(object, graph);
  if (isJob(object)) return !hasEnded(taskStateOf(object, []));
  if (groupKind(object) === 'Pod') return !['Succeeded', 'Failed'].includes(digString(object, 'status', 'phase') ?? '');
  // A Deployment's old ReplicaSets are history. Those that still have pods are covered by the pods.
  return !(object.kind === 'ReplicaSet' && controllerOf(object));
}
