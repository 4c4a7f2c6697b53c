// Edits to a manifest that the server accepts, and then does not store. The messages never quote a value.
import { builtInSchema } from '../apply/merge/client-side.js';
import { declaredObject, toStoredForm } from '../apply/merge/declared.js';
import { describeField } from '../apply/merge/describe-field.js';
import { changedFields, differences, namesOf, sameFieldIn } from '../apply/merge/differences.js';
import { elementsOf, touches } from '../apply/merge/field-set.js';
import { readLastApplied } from '../apply/merge/last-applied.js';
import { applyEntryOf, DEFAULT_MANAGER, describeManagers, isClientSide, ownersOf } from '../apply/merge/managers.js';
import { serverSideBody } from '../apply/merge/server-side.js';
import { dig, type Json, jsonEqual } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import { describeRef, groupKind, type KubeObject } from '../model/object.js';
import { isCustomResource } from '../model/resource-type.js';
import type { Write } from '../model/write.js';
import type { Change } from './plan.js';

export interface Ignored {
  message: string;
  /** In the manifest. */
  path: FieldPath;
}

const HOLDS_DATA = ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'CustomResourceDefinition'];
/** What a Service keeps when an update leaves it out. */
const ALLOCATED = ['spec.clusterIP', 'spec.clusterIPs', 'spec.healthCheckNodePort', 'ports.nodePort'];

/** The dropped fields that stay. `stored` is the result of the write, if that is known. */
export function ignoredRemovals(
  change: Change<Write>,
  stored: KubeObject | undefined,
  manager = DEFAULT_MANAGER,
): Ignored[] {
  const update = change.action === 'update' && updateOf(change, manager);
  if (!update) return [];
  const { live, declared, schema, own, wasDeclared } = update;

  function reasonFor(path: FieldPath): string | undefined {
    const [parent, name] = namesOf(path);
    const value = dig(live, ...path);
    if (stored && !jsonEqual(sameFieldIn(stored, live, path, schema), value)) return undefined;
    const owners = ownersOf(live, path).filter((entry) => entry !== own && !isClientSide(entry));
    // The live count is kept on purpose, and so are the entries of others in a mapping.
    const isShared = change.write.method === 'server-side' && name !== 'replicas' && typeof value !== 'object';
    if (isShared && owners.length > 0)
      return `it is also managed by ${describeManagers(owners)}. Remove it with "kubectl edit".`;

    if (groupKind(live) === 'Service' && ALLOCATED.includes(`${parent}.${name}`)) {
      // Another type may release it.
      const isKept = stored || dig(live, 'spec', 'type') === (dig(declared, 'spec', 'type') ?? 'ClusterIP');
      return isKept ? `the Service keeps what it was given. ${recreateAdvice(change)}` : undefined;
    }
    if (groupKind(live) === 'Service' && name === 'ipFamilyPolicy' && value !== 'SingleStack') {
      return 'the Service keeps its policy. Set it to "SingleStack".';
    }
    const alias = isAccount(live, path) && (name === 'serviceAccount' ? 'serviceAccountName' : 'serviceAccount');
    if (!alias || value === 'default' || change.write.method === 'replace') return undefined;
    const beside = [...path.slice(0, -1), alias];
    if (dig(declared, ...beside) !== undefined || (!stored && wasDeclared(live, beside))) return undefined;
    return `the server restores it from the field ${alias}. Set serviceAccountName to "default".`;
  }

  return differences(live, declared, schema).flatMap(({ path, other }) => {
    const reason = (other ?? '') === '' && wasDeclared(live, path) && reasonFor(path);
    if (!reason) return [];
    const field = isAccount(live, path) ? path.at(-1) : describeField(live, path);
    return { message: `dropping ${field} has no effect, since ${reason}`, path: [] };
  });
}

/** The new values that the write, which gave `stored`, left without effect. */
export function ignoredChanges(change: Change<Write>, stored: KubeObject, manager = DEFAULT_MANAGER): Ignored[] {
  const update = updateOf(change, manager);
  if (!update) return [];
  const { live, declared, schema, previous, wasDeclared } = update;

  return changedFields(declared, stored, schema).flatMap(({ path, value, other }): Ignored | [] => {
    // Admission may have shifted the items of a list, so an item without a name counts only if none has changed.
    const item = path.findLastIndex((step) => typeof step === 'number');
    const scope = item < 0 || dig(declared, ...path.slice(0, item + 1), 'name') ? path : path.slice(0, item);
    const [before, after] = [live, stored].map((version) => sameFieldIn(version, declared, scope, schema));
    if (!jsonEqual(before, after)) return [];
    const field = describeField(declared, path);
    if (isAccount(live, path) && path.at(-1) === 'serviceAccount' && value) {
      return { path, message: `${field} has no effect, since serviceAccountName overrides it. Set that instead.` };
    }
    // Admission may rewrite a field on every deploy, which is no news. Server-side apply records no earlier values.
    const isNew = previous
      ? !jsonEqual(sameFieldIn(previous, declared, path, schema), value)
      : !wasDeclared(declared, path);
    if (!isNew || isZero(value) || path[0] === 'status' || path[0] === 'apiVersion') return [];
    const message =
      other === undefined
        ? `${field} has no effect, since the server drops it. Check the cluster's feature gates and admission webhooks.`
        : `changing ${field} has no effect, since the server or an admission webhook keeps the live value. ${recreateAdvice(change)}`;
    return { path, message };
  });
}

/** Undefined unless the change edits a live object. */
function updateOf({ write, action }: Change<Write>, manager: string) {
  const { live, method, type } = write;
  if (!live || live.metadata.deletionTimestamp || action === 'recreate' || method === 'create') return undefined;
  const schema = builtInSchema(type);
  const lastApplied = readLastApplied(live);
  const previous = lastApplied && toStoredForm(lastApplied, write);
  const own = applyEntryOf(live, manager);
  const wasDeclared = (object: KubeObject, path: FieldPath) =>
    previous
      ? sameFieldIn(previous, object, path, schema) !== undefined
      : touches(own?.fieldsV1, elementsOf(object, path));
  const declared = method === 'server-side' ? serverSideBody(write, schema) : declaredObject(write);
  return { live, declared, schema, previous, own, wasDeclared };
}

function isAccount(object: KubeObject, path: FieldPath): boolean {
  const isBuiltIn = !isCustomResource(object);
  return isBuiltIn && /^spec\.serviceAccount(Name)?$/.test(namesOf(path).join('.'));
}

/** The server omits most zero values, or puts a default in their place. */
function isZero(value: Json | undefined): boolean {
  return !value || (typeof value === 'object' && Object.values(value).every(isZero));
}

function recreateAdvice({ ref }: Change<Write>): string {
  if (HOLDS_DATA.includes(ref.kind)) return 'Undo the change.';
  return `To start afresh, deploy once with --recreate ${describeRef(ref)}, which deletes it and creates it again.`;
}
