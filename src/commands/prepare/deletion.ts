// The input and the plan of `delete`.
import { type Session, withStoredOptions } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import { describeRef, type KubeObject, refKey, refOf } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import { TASK_OF_SET } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { wasApplied } from '../../plan/candidates.js';
import { isHomeNamespace, ownsNamespace, planDelete } from '../../plan/delete.js';
import { notOursGuard } from '../../plan/guards/ownership.js';
import type { Kinds } from '../../plan/kinds.js';
import { permissionProblems, permissionsOn } from '../../plan/permissions.js';
import { foundIn } from '../../plan/snapshot.js';
import { currentOf } from '../../releases/choose.js';
import type { Header } from '../../releases/header.js';
import type { History } from '../../releases/history.js';
import { readBody } from '../../releases/read.js';
import { describeSet } from '../../releases/set-name.js';
import { storedOptionsOf } from '../../releases/stored-options.js';
import { readContents } from '../../snapshot/contents.js';
import { missingPermissions } from '../../snapshot/permissions.js';
import { createReader } from '../../snapshot/reader.js';
import type { FoundSet } from './find-set.js';
import type { Loaded } from './load.js';
import type { Validated } from './validate.js';

/** A set with no objects, so that all of its live ones have left it. */
export async function loadEmptySet({ session: scoped, set, history }: FoundSet, kinds: Kinds): Promise<Loaded> {
  const current = currentOf(history) ?? history.headers.at(-1);
  const { fieldManager, protectedNamespaces, prune } = current ? storedOptionsOf(current) : {};
  const session = withStoredOptions(scoped, { fieldManager, protectedNamespaces, allowMassPrune: true });
  const { namespace, scope } = session.settings;
  if (session.settings.protectedNamespaces.includes(scope.namespace)) {
    throw new DavitError(
      `The namespace "${namespace}" is protected from pruning. To delete from it, pass a --protected-namespaces list without it.`,
    );
  }
  const isForeign = current && prune === false && !set.inventory ? await outside(session, history, current) : undefined;
  const what = describeSet(set, namespace);
  if (!current && !set.inventory) session.notice('warning', `No release is recorded, so the set is ${what}.`);
  else if (!isForeign) session.notice('info', `The set is ${what}.`);

  // The Namespace holds the lock and the history, so it is left to the last stage.
  const spares = (object: KubeObject) =>
    (!set.global && isHomeNamespace(object, namespace)) || Boolean(isForeign?.(object));
  return { session, kinds, resources: [], filtered: [], spares, problems: [], blankInputs: [], namespaceLabels: {} };
}

/** A set that never prunes has never claimed its whole namespace, so it is only what its release has. */
async function outside(session: Session, history: History, current: Header) {
  const cause = `Release ${current.revision} was deployed with --no-prune`;
  const body = await readBody(session, history, current);
  if ('unavailable' in body) {
    throw new DavitError(
      `${cause}, so only its own objects may be deleted, and those cannot be read: ${body.unavailable}. Use kubectl delete with its manifests.`,
    );
  }
  session.notice('info', `${cause}, so the set is only its own objects, and not all that was applied here.`);
  const keys = new Set(body.objects.map((object) => refKey(refOf(object))));
  return (object: KubeObject) =>
    !keys.has(refKey(refOf(object))) && object.metadata.labels?.[TASK_OF_SET] !== history.setId;
}

export async function planDeletion(
  { set, history, namespace: state }: FoundSet,
  { session, kinds, spares }: Loaded,
  { plan: empty, snapshot }: Validated,
): Promise<DeployPlan> {
  const { pruneData, scope, fieldManager } = session.settings;
  const namespace = typeof state === 'object' && !set.global ? state : undefined;
  const mayGo = namespace && pruneData && ownsNamespace(namespace, empty.inventory);
  const read = mayGo ? await readContents(createReader(session), kinds, [namespace]) : undefined;
  const spared = foundIn(snapshot.owned.listings)
    .map(({ object }) => object)
    .filter((object) => spares?.(object) && wasApplied(object, fieldManager) && !notOursGuard(object, undefined));
  // Without its history, the set would be all that was applied, and repeating the command would delete these.
  const keepsHistory = spared.length > 0;
  if (keepsHistory) {
    const names = listSome(spared.map((object) => describeRef(refOf(object))));
    session.notice('warning', `These are not in the release, so they stay, and so does the history: ${names}.`);
  }
  const plan = planDelete(empty, {
    setId: setIdOf(scope),
    kinds,
    history: keepsHistory ? undefined : history.configMap,
    namespace,
    contents: read?.[namespace?.metadata.uid ?? ''] ?? 'unknown',
    absent: snapshot.owned.recorded.flatMap(({ ref, lookup }) => (lookup.state === 'absent' ? ref : [])),
  });
  if (plan.prunes.length === 0) session.notice('warning', 'There is nothing to delete: the set has no objects.');

  const own = plan.prunes.filter((prune) => !prune.skip && !empty.prunes.includes(prune));
  const required = own.flatMap(({ type, object }) => permissionsOn(type, refOf(object), ['delete']));
  const missing = session.isPreview ? [] : await missingPermissions(session, required);
  if (missing.length > 0) throw new DavitError(permissionProblems(missing));
  return plan;
}
