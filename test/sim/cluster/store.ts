import { frozen, withMetadata } from './values.js';

export const keyOf = ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`;

/** The cluster's etcd. Kinds are told apart by name alone. */
export function createStore() {
  const kinds = new Map();
  const byUid = new Map();
  const dependents = new Map();
  const lastVersions = new Map();
  const listeners = new Map();
  let version = 0;

  function announce(type, object, previous, actor) {
    const change = { type, object, previous, actor, at: Date.now() };
    for (const listener of listeners.get(object.kind) ?? []) listener(change);
    for (const listener of listeners.get('*') ?? []) listener(change);
  }

  const stamped = (object) => frozen(withMetadata(object, { resourceVersion: `${++version}` }));

  function forgetOwners({ metadata }) {
    for (const owner of metadata.ownerReferences ?? []) dependents.get(owner.uid).delete(metadata.uid);
  }

  return {
    get: (kind, namespace, name) => kinds.get(kind)?.get(`${namespace ?? ''}/${name}`),
    byUid: (uid) => byUid.get(uid),
    lastVersion: (uid) => lastVersions.get(uid),
    ownedBy: (uid) => [...(dependents.get(uid) ?? [])].map((dependent) => byUid.get(dependent)),
    all: () => [...byUid.values()],

    /** In the order of their keys, as etcd lists them. */
    list(kind, namespace) {
      const objects = kinds.get(kind);
      if (!objects) return [];
      const keys = [...objects.keys()].filter((key) => !namespace || key.startsWith(`${namespace}/`));
      return keys.sort().map((key) => objects.get(key));
    },

    put(next, actor) {
      const object = stamped(next);
      const { uid, ownerReferences } = object.metadata;
      const previous = byUid.get(uid);
      entry(kinds, object.kind, Map).set(keyOf(object), object);
      byUid.set(uid, object);
      if (previous?.metadata.ownerReferences !== ownerReferences) {
        if (previous) forgetOwners(previous);
        for (const owner of ownerReferences ?? []) entry(dependents, owner.uid, Set).add(uid);
      }
      announce(previous ? 'modified' : 'added', object, previous, actor);
      return object;
    },

    remove(last, actor) {
      const object = stamped(last);
      const { uid } = object.metadata;
      const previous = byUid.get(uid);
      kinds.get(object.kind).delete(keyOf(object));
      byUid.delete(uid);
      forgetOwners(previous);
      lastVersions.set(uid, object);
      announce('deleted', object, previous, actor);
      return object;
    },

    /** Tells of each change to a kind, or with `*` to any, as it happens. Returns the way to stop. */
    subscribe(kind, listener) {
      const ofKind = entry(listeners, kind, Set).add(listener);
      return () => void ofKind.delete(listener);
    },
  };
}

function entry(map, key, Collection) {
  if (!map.has(key)) map.set(key, new Collection());
  return map.get(key);
}
