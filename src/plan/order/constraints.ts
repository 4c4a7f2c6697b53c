// Which of a set's objects has to be written after which.
import { dig, digObjects, digString, type JsonObject } from '../../model/json.js';
import { groupKind, type KubeObject, refKey } from '../../model/object.js';
import { isCustomGroup, TYPES } from '../../model/resource-type.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { isWorkloadOrPod } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import type { ResourceChange } from '../change.js';
import type { Graph } from '../graph/graph.js';
import type { Relation } from '../graph/references.js';
import type { Edge } from '../graph/sort.js';
import { isCrd } from '../kinds.js';
import type { Blocker } from '../snapshot.js';
import { maySelectPodsOf, webhooksFor } from './webhooks.js';

export interface Constraint extends Edge<ResourceChange> {
  /** Whether `from` may go to a later phase for it. */
  moves: boolean;
  /** Whether `to` has to pass its verdict first. */
  awaits: boolean;
  cause: Relation | 'intercepts' | 'injected' | 'refused' | 'starts-with';
}

/** The graph of a set's manifests. */
export interface SetGraph extends Graph {
  changeOf(object: KubeObject): ResourceChange | undefined;
}

export function withChanges(graph: Graph, changes: readonly ResourceChange[]): SetGraph {
  const byObject = new Map(changes.map((change) => [change.object, change]));
  return { ...graph, changeOf: (object) => byObject.get(object) };
}

/** From the weakest to the strongest, and whether each may move an object to a later phase. */
const MOVES: Partial<Record<Constraint['cause'], boolean>> = {
  injected: false,
  intercepts: false,
  attaches: false,
  uses: false,
  calls: true,
  follows: true,
  refused: true,
  'depends-on': true,
  // No annotation can make a pod start without its ConfigMap, or an object exist without its Namespace.
  'starts-with': false,
  belongs: true,
};
const STRENGTHS = Object.keys(MOVES);

export interface OrderOptions {
  verifyResult: boolean;
  /** By the `refKey` of the change that the server refused without them. */
  blockers?: Record<string, readonly Blocker[]>;
}

export function constraintsOf(
  changes: readonly ResourceChange[],
  graph: SetGraph,
  options: OrderOptions,
): Constraint[] {
  const byKey = new Map(changes.map((change) => [refKey(change.ref), change]));
  const changesOf = (objects: readonly KubeObject[]) => objects.flatMap((object) => graph.changeOf(object) ?? []);
  const calledBy = ({ object }: ResourceChange) => changesOf(graph.targetsOf(object, 'calls'));

  function linked(from: ResourceChange, to: ResourceChange, relation: Relation): Constraint[] {
    if (relation === 'uses' && podSpecOf(from.object)) return after(from, to, 'starts-with');
    if (relation !== 'depends-on' || !(options.verifyResult || from.task)) return after(from, to, relation);
    // A webhook configuration passes as soon as it exists, so what has to be ready is its backend.
    const backends = calledBy(to).filter(canBeAwaited);
    return [
      ...after(from, to, relation, canBeAwaited(to)),
      ...backends.flatMap((backend) => after(from, backend, 'calls', true)),
    ];
  }

  return changes.flatMap((change) => [
    ...graph
      .linksFrom(change.object)
      .flatMap(({ relation, to }) => changesOf([to]).flatMap((to) => linked(change, to, relation))),
    ...(options.blockers?.[refKey(change.ref)] ?? []).flatMap(({ ref, awaited }) =>
      after(change, byKey.get(refKey(ref)), 'refused', awaited),
    ),
    ...changesOf(newConverters(change, graph)).flatMap((to) => after(change, to, 'refused', true)),
    ...aroundWebhook(change, calledBy(change), changes),
  ]);
}

function after(
  from: ResourceChange,
  to: ResourceChange | undefined,
  cause: Constraint['cause'],
  awaits = false,
): Constraint[] {
  if (!to || from === to || MOVES[cause] === undefined) return [];
  // A Namespace, CRD or ServiceAccount that exists already is no reason to leave a phase.
  const moves = MOVES[cause] && (cause !== 'belongs' || to.action === 'create');
  return [{ from, to, cause, strength: STRENGTHS.indexOf(cause), moves, awaits }];
}

/** The verdict of any other kind, such as a Service or a claim, may itself wait for the pods that depend on it. */
function canBeAwaited({ ref, object }: ResourceChange): boolean {
  const isRunning = isWorkloadOrPod(ref) || runsToCompletion(object) || isCustomGroup(ref.group);
  return isRunning || isCrd(object) || groupKind(ref) === 'APIService.apiregistration.k8s.io';
}

/**
 * A webhook whose backend is new cannot answer yet, so what it intercepts is written before it. Pods are different: their
 * controller tries again, and they must not start without their mutation.
 */
function aroundWebhook(
  config: ResourceChange,
  backends: readonly ResourceChange[],
  changes: readonly ResourceChange[],
): Constraint[] {
  if (backends.length === 0 || ![config, ...backends].some(({ action }) => action === 'create')) return [];
  const injectors = config.ref.kind === 'MutatingWebhookConfiguration' ? webhooksFor(config.object, TYPES.pod) : [];
  return changes.flatMap((other) => {
    if (other.action === 'keep' || other.ref.group === config.ref.group || backends.includes(other)) return [];
    if (injectors.some((webhook) => maySelectPodsOf(webhook, other))) return after(other, config, 'injected');
    // Selectors do not matter here: an object that they exempt loses nothing by being written first.
    return webhooksFor(config.object, other.type).length > 0 ? after(config, other, 'intercepts') : [];
  });
}

/** The workloads that this deploy creates, and that convert this custom resource to the version in which it is stored. */
function newConverters({ object, type }: ResourceChange, graph: SetGraph): KubeObject[] {
  const isStored = (version: JsonObject) =>
    dig(version, 'storage') === true && digString(version, 'name') === type.version;
  return graph
    .targetsOf(object, 'belongs')
    .filter((holder) => isCrd(holder) && !digObjects(holder, 'spec', 'versions').some(isStored))
    .flatMap((crd) => graph.targetsOf(crd, 'lists'))
    .flatMap(graph.backendsOf)
    .filter((backend) => graph.changeOf(backend)?.action === 'create');
}
