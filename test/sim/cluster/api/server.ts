// The API server's verbs, all synchronous. A `writer` is { actor, manager?, subresource?, dryRun?, force? }.
// Fields are tracked only for a writer with a manager, which saves the controllers most of the cost of a write.
import { ApiError } from '../../../../src/kube/errors.js';
import { equal, frozen, timestamp, withMetadata } from '../values.js';
import { withDefaults } from './defaults.js';
import { builtInTypes, isCustom } from './kinds.js';
import { applyConfiguration, trackUpdate } from './managed-fields.js';
import { mergePatch, strategicMergePatch } from './patches.js';
import { alreadyExists, badRequest, notFound, notServed, outdated, terminating } from './refusals.js';
import { prepareCreate, prepareUpdate } from './strategies.js';
import { validate } from './validation.js';

const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

export function createApiServer(store, random, clusterId = 0) {
  const types = builtInTypes();
  let serial = 0;

  function typeOf(kind) {
    if (!types.has(kind)) throw notServed();
    return types.get(kind);
  }

  function generateName({ kind, metadata: { generateName, namespace } }) {
    let name = generateName.slice(0, 58);
    for (let i = 0; i < 5; i++) name += NAME_LETTERS[Math.floor(random() * NAME_LETTERS.length)];
    return store.get(kind, namespace, name) ? `${name}${serial}` : name;
  }

  /** Takes an object that has its defaults and its managedFields. */
  function insert(object, { actor, dryRun }) {
    const type = typeOf(object.kind);
    const namespace = type.namespaced ? object.metadata.namespace : undefined;
    const name = object.metadata.name ?? (object.metadata.generateName && generateName(object));
    if (type.namespaced) {
      const home = store.get('Namespace', '', namespace);
      if (!home) throw notFound(typeOf('Namespace'), namespace);
      if (home.metadata.deletionTimestamp) throw terminating(type, name, namespace);
    }
    const uid = `${`${clusterId}`.padStart(8, '0')}-0000-4000-8000-${`${++serial}`.padStart(12, '0')}`;
    const identified = withMetadata(object, { name, namespace, uid, creationTimestamp: timestamp() });
    const next = prepareCreate(type, identified, serial);
    validate(type, next);
    const existing = store.get(type.kind, namespace, name);
    if (existing) throw alreadyExists(type, existing);
    return dryRun ? frozen(next) : store.put(next, actor);
  }

  /** Takes an object that has its defaults and its managedFields. */
  function overwrite(live, object, { actor, dryRun, subresource }) {
    const type = typeOf(live.kind);
    const { name, resourceVersion } = object.metadata;
    if (resourceVersion && resourceVersion !== live.metadata.resourceVersion) throw outdated(type, name);
    const next = prepareUpdate(type, live, object, subresource);
    validate(type, next, live);
    if (isSameContent(live, next)) return live;
    return dryRun ? frozen(next) : save(next, actor);
  }

  /** Stores a valid object, or removes it if nothing holds up its deletion any more. */
  function save(object, actor) {
    const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
    const isGone = deletionTimestamp && !deletionGracePeriodSeconds && !finalizers?.length;
    return isGone ? store.remove(object, actor) : store.put(object, actor);
  }

  function decoded(live, object, writer) {
    const next = withDefaults(object);
    return writer.manager ? trackUpdate(live, next, writer) : next;
  }

  function existing(kind, { namespace, name }) {
    const type = typeOf(kind);
    const live = store.get(kind, type.namespaced ? namespace : '', name);
    if (!live) throw notFound(type, name);
    return live;
  }

  const update = (live, object, writer) => overwrite(live, decoded(live, object, writer), writer);

  return {
    types,
    typeOf,
    existing,
    insert,
    save,
    update,

    create(object, writer) {
      if (object.metadata.resourceVersion)
        throw badRequest('resourceVersion should not be set on objects to be created');
      return insert(decoded(undefined, object, writer), writer);
    },

    replace(object, writer) {
      const live = existing(object.kind, object.metadata);
      const { name, uid = live.metadata.uid } = object.metadata;
      if (uid !== live.metadata.uid) throw outdated(typeOf(object.kind), name);
      return update(live, object, writer);
    },

    patch(kind, address, as, patch, writer) {
      if (as === 'apply') {
        const live = store.get(kind, address.namespace, address.name);
        const configuration = withMetadata(patch, { namespace: address.namespace || undefined });
        const next = withDefaults(applyConfiguration(live, configuration, writer));
        return live ? overwrite(live, next, writer) : insert(next, writer);
      }
      if (as === 'json') throw new Error('The in-memory cluster does not model JSON Patch.');
      if (as === 'strategic' && isCustom(kind)) {
        throw new ApiError(415, 'UnsupportedMediaType', 'the body of the request was in an unknown format');
      }
      const live = existing(kind, address);
      return update(live, (as === 'merge' ? mergePatch : strategicMergePatch)(live, patch), writer);
    },

    /** Starts the deletion, and completes it unless a finalizer or a pod's grace period holds it up. */
    delete(live, actor, { propagation, gracePeriodSeconds } = {}) {
      const { deletionTimestamp, deletionGracePeriodSeconds, generation, finalizers = [] } = live.metadata;
      const grace = gracePeriodSeconds ?? deletionGracePeriodSeconds ?? gracePeriodOf(live);
      const held = finalizers.filter((finalizer) => !propagation || finalizer !== 'foregroundDeletion');
      if (propagation === 'Foreground') held.push('foregroundDeletion');
      if (live.kind === 'Namespace' && !deletionTimestamp) held.push('kubernetes');
      if (grace === 0 && held.length === 0) return store.remove(live, actor);
      if (grace === deletionGracePeriodSeconds && held.length === finalizers.length) return live;
      const next = withMetadata(live, {
        deletionTimestamp: deletionTimestamp ?? timestamp(Date.now() + grace * 1000),
        deletionGracePeriodSeconds: grace,
        generation: generation && generation + (deletionTimestamp ? 0 : 1),
        finalizers: held.length > 0 ? held : undefined,
      });
      return store.put(live.kind === 'Namespace' ? { ...next, status: { phase: 'Terminating' } } : next, actor);
    },
  };
}

function gracePeriodOf({ kind, spec, status }) {
  const isOnNode = kind === 'Pod' && spec.nodeName && status.phase !== 'Succeeded' && status.phase !== 'Failed';
  return isOnNode ? spec.terminationGracePeriodSeconds : 0;
}

/** A write that would change only the times in managedFields is not stored. */
function isSameContent(live, next) {
  const untimed = ({ metadata }) => metadata.managedFields?.map((entry) => ({ ...entry, time: undefined }));
  const bare = (object) => withMetadata(object, { managedFields: undefined });
  return equal(bare(live), bare(next)) && equal(untimed(live), untimed(next));
}
