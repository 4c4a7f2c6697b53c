// The input and the plan of `delete`.

import { withStoredOptions } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import { type KubeObject, refKey, refOf } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import { TASK_OF_SET } from '../../model/stored-keys.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { wasApplied } from '../../plan/candidates.js';
import { ownsNamespace, planDelete } from '../../plan/delete.js';
import { isHomeNamespace } from '../../plan/guards/home-namespace.js';
import { notOursGuard } from '../../plan/guards/ownership.js';
import type { Kinds } from '../../plan/kinds.js';
import { permissionProblems, permissionsOn } from '../../plan/permissions.js';
import { foundIn } from '../../plan/snapshot.js';
import { currentOf } from '../../releases/choose.js';
import { heldByNewerSets, listSets } from '../../releases/choose-set.js';
import { lastRevision, newestOf } from '../../releases/history.js';
import { readBody } from '../../releases/read.js';
import { describeSet } from '../../releases/set-name.js';
import { storedOptionsOf } from '../../releases/stored-options.js';
import { readContents } from '../../snapshot/contents.js';
import { missingPermissions } from '../../snapshot/permissions.js';
import { createReader } from '../../snapshot/reader.js';
import type { FoundSet } from './find-set.js';
import type { Loaded } from './resolve.js';
import type { Validated } from './validate.js';

export interface EmptySet extends Loaded {
  /** Picks what was applied beside a set that never pruned, and so never claimed its whole namespace. */
  isForeign?(object: KubeObject): boolean;
}

/** A set with no objects, so that all of its live ones have left it. */
export async function loadEmptySet(found: FoundSet, kinds: Kinds): Promise<EmptySet> {
  const { set, history, others } = found;
  if (lastRevision(history) > 0 && !newestOf(history) && !set.inventory) {
    const cause = `The record of release ${lastRevision(history)} is damaged, so davit cannot tell which objects are the set's.`;
    throw new DavitError(`${cause} Deploy once more, and then delete.`);
  }
  const current = currentOf(history);
  const { fieldManager, protectedNamespaces, prune } = current ? storedOptionsOf(current) : {};
  const session = withStoredOptions(found.session, { fieldManager, protectedNamespaces, allowMassPrune: true });
  const { namespace, scope } = session.settings;
  if (session.settings.protectedNamespaces.includes(scope.namespace)) {
    throw new DavitError(
      `The namespace "${namespace}" is protected from pruning. To delete from it, pass a --protected-namespaces list without it.`,
    );
  }

  const body = current && (await readBody(session, history, current));
  const released = body && 'objects' in body ? body.objects.filter(({ metadata }) => metadata.name).map(refOf) : [];
  const isLimited = prune === false && !set.inventory;
  const cause = `Release ${current?.revision} was deployed with --no-prune, so the set is only its own objects`;
  if (isLimited && body && 'unavailable' in body)
    throw new DavitError(
      `${cause}, and those cannot be read: ${body.unavailable}. Use kubectl delete with its manifests.`,
    );
  if (current || set.inventory)
    session.notice('info', isLimited ? `${cause}.` : `The set is ${describeSet(set, namespace)}.`);
  else session.notice('warning', `No release is recorded, so the set is ${describeSet(set, namespace)}.`);
  if (!current && others.length > 0)
    session.notice('info', `These sets have releases, and are not deleted:\n${listSets(others.map(({ set }) => set))}`);

  const keys = new Set(released.map(refKey));
  const isForeign = (object: KubeObject) =>
    isLimited && !keys.has(refKey(refOf(object))) && object.metadata.labels?.[TASK_OF_SET] !== history.setId;
  const hasMoved = heldByNewerSets(history, others);
  // The Namespace holds the lock and the history, so it is left to the last stage.
  const spares = (object: KubeObject) =>
    (!set.global && isHomeNamespace(object, namespace)) || isForeign(object) || hasMoved(object);
  const empty = { resources: [], filtered: [], problems: [], blankInputs: [], namespaceLabels: {} };
  return { ...empty, session, kinds, released, spares, isForeign };
}

export async function planDeletion(
  { set, history, others, namespace: state }: FoundSet,
  { session, kinds, isForeign }: EmptySet,
  { plan: empty, snapshot: { owned } }: Validated,
): Promise<DeployPlan> {
  const { pruneData, scope, fieldManager } = session.settings;
  const namespace = typeof state === 'object' && !set.global ? state : undefined;
  const mayGo = namespace && pruneData && ownsNamespace(namespace, empty.inventory);
  const read = mayGo ? await readContents(createReader(session), kinds, [namespace]) : undefined;
  const neighbours = foundIn(owned.listings)
    .map(({ object }) => object)
    .filter((object) => isForeign?.(object) && wasApplied(object, fieldManager) && !notOursGuard(object, undefined));
  const plan = planDelete(empty, {
    setId: setIdOf(scope),
    kinds,
    history: history.configMap,
    needsHistory: !set.inventory && ((set.selector ?? fieldManager) !== undefined || others.length > 0),
    neighbours: neighbours.map(refOf),
    namespace,
    contents: read?.[namespace?.metadata.uid ?? ''] ?? 'unknown',
    recorded: owned.recorded,
  });
  for (const { level, ...notice } of plan.notices) session.notice(level, notice);

  const own = plan.prunes.filter((prune) => !prune.skip && !empty.prunes.includes(prune));
  const required = own.flatMap(({ type, object }) => permissionsOn(type, refOf(object), ['delete']));
  const denied = session.isPreview ? [] : await missingPermissions(session, required);
  const problems = [...plan.problems, ...permissionProblems([...plan.missingPermissions, ...denied])];
  if (problems.length > 0) throw new DavitError(problems);
  return plan;
}
