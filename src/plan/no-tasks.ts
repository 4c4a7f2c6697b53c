// What --no-tasks leaves out of a deploy. The input stays whole, so that it is the same release with and without it.
import { describeRef, type KubeObject, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { isCustomResource } from '../model/resource-type.js';
import { listSome } from '../model/text.js';
import { isConfig } from '../workloads/config-values.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { type ChangeContext, planChange } from './change.js';
import { familyOf, hasHashedName } from './family.js';
import { buildGraph, type Graph } from './graph/graph.js';
import { isBinding } from './graph/references.js';
import type { PlanOptions } from './options.js';
import type { Notice } from './plan.js';
import { runsOnce } from './rollback-scope.js';

const MAX_NAMED = 20;

/** Splits off what runs once, and the objects that exist only for that. */
export function splitTasks(
  resources: readonly Resource[],
  { tasks = true, canaryRequest }: Pick<PlanOptions, 'tasks' | 'canaryRequest'>,
) {
  if (tasks) return { kept: resources, skipped: [] };
  const graph = buildGraph(resources.map(({ object }) => object));
  const rest = resources.filter((resource) => !isWork(resource));
  const bindings = rest.flatMap(({ object }) => (isBinding(object) ? object : []));
  const forTasks = neededBy(resources.filter(isWork), bindings, graph);
  const isForTasks = (resource: Resource) => forTasks.has(resource.object) && mayServeOnlyTasks(resource);
  const checks = canaryRequest?.checks ?? [];
  const lasting = neededBy(
    [...rest.filter((resource) => !isForTasks(resource) && !isFleeting(resource)), ...checks],
    bindings,
    graph,
  );
  const isSkipped = (resource: Resource) => isWork(resource) || isFleeting(resource) || !lasting.has(resource.object);
  return { kept: resources.filter((resource) => !isSkipped(resource)), skipped: resources.filter(isSkipped) };
}

/** As for a rollback, that includes what may be a migration without being marked as one. */
function isWork({ object, directives }: Resource): boolean {
  return runsOnce(object) && !directives.isNoTask;
}

function isFleeting({ directives }: Resource): boolean {
  return directives.hook?.deleteOn?.includes('succeeded') ?? false;
}

/** Any other object may have users that no reference shows. */
function mayServeOnlyTasks({ ref, object, directives }: Resource): boolean {
  return directives.hook !== undefined || (isConfig(ref) && hasHashedName(object));
}

/** The users, all that they name directly or through others, and the bindings of those ServiceAccounts. */
function neededBy(users: readonly Resource[], bindings: readonly KubeObject[], graph: Graph): Set<KubeObject> {
  const needed = new Set(users.map(({ object }) => object));
  for (const object of needed) {
    for (const { to } of graph.linksFrom(object)) if (!runsOnce(to)) needed.add(to);
    if (object.kind !== 'ServiceAccount') continue;
    for (const binding of bindings) if (graph.targetsOf(binding, 'attaches').includes(object)) needed.add(binding);
  }
  return needed;
}

/** Picks the live objects that are not pruned: tasks, earlier versions of what is skipped, and what that names. */
export function sparedWith(skipped: readonly Resource[], live: readonly KubeObject[]): (object: KubeObject) => boolean {
  const graph = buildGraph(live);
  const families = new Set(skipped.map(({ object }) => familyOf(object)));
  const named = new Set(skipped.flatMap(({ object }) => graph.linksFrom(object).map(({ to }) => to)));
  return (object) => runsOnce(object) || families.has(familyOf(object)) || named.has(object);
}

/**
 * An object that each deploy replaces, as Helm does with a hook, is left alone if it is unchanged. A workload's own
 * `replace-force` still holds, because someone may count on it to restart the pods.
 */
export function unlessRepeated(resource: Resource, live: KubeObject | undefined, context: ChangeContext) {
  const change = planChange(resource, live, context);
  const { method: _method, ...directives } = resource.directives;
  if (change.reason !== 'ReplaceForce' || (podSpecOf(resource.object) && !directives.hook)) return change;
  const plain = [context.serverSide, false].map((serverSide) =>
    planChange({ ...resource, directives }, live, { ...context, serverSide }),
  );
  return plain.find(({ action }) => action === 'keep') ?? change;
}

export function skipNotices(skipped: readonly Resource[], kept: readonly Resource[]): Notice[] {
  const names = (resources: readonly Resource[]) => listSome(resources.map(nameOf), MAX_NAMED);
  if (skipped.length === 0) return [];
  if (kept.length === 0)
    return [{ level: 'warning', message: `--no-tasks skips every object of the input: ${names(skipped)}.` }];
  const unsure = skipped.filter((it) => isWork(it) && isCustomResource(it.object) && !runsToCompletion(it.object));
  const cause = 'A custom resource that each deploy makes anew may be a migration';
  return [
    { level: 'info', message: `--no-tasks skips ${names(skipped)}.` },
    ...(unsure.length > 0 ? [{ level: 'warning' as const, message: `${cause}, so it skips ${names(unsure)}.` }] : []),
  ];
}

function nameOf({ object }: Resource): string {
  const { name, generateName } = object.metadata;
  return describeRef({ ...refOf(object), name: name ?? `${generateName}*` });
}
