import { digString } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { compareText } from '../model/text.js';
import { podLabelsOf } from '../workloads/rollout.js';

/** The keys by which objects are indexed. */
export const KEYS = {
  all: 'all',
  uid: (object: KubeObject) => `uid:${object.metadata.uid}`,
  ownedBy: (owner: KubeObject) => `owner:${owner.metadata.uid}`,
  about: (object: KubeObject) => `about:${object.metadata.uid}`,
  label: ([name, value]: [string, string]) => `label:${name}=${value}`,
};

function keysOf(object: KubeObject): string[] {
  if (object.kind === 'Event') return [KEYS.uid(object), `about:${digString(object, 'involvedObject', 'uid')}`];
  return [
    KEYS.all,
    KEYS.uid(object),
    ...(object.metadata.ownerReferences ?? []).filter((owner) => owner.controller).map(({ uid }) => `owner:${uid}`),
    ...Object.entries(podLabelsOf(object)).map(KEYS.label),
  ];
}

/** The later of two versions of an object, or `offered` if their resourceVersions cannot be compared. */
export function laterOf(known: KubeObject, offered: KubeObject): KubeObject {
  const [a = '', b = ''] = [known.metadata.resourceVersion, offered.metadata.resourceVersion];
  if (a === b && known.apiVersion === offered.apiVersion) return known;
  const isOlder = /^\d+$/.test(a + b) && (b.length - a.length || compareText(b, a)) < 0;
  return isOlder || (offered.metadata.generation ?? 0) < (known.metadata.generation ?? 0) ? known : offered;
}

export interface ObjectIndex {
  find(key: string): KubeObject[];
  count(key: string): number;
  wasDeleted(object: KubeObject): boolean;
  /** Each change returns the keys that it touched. An outdated version touches none. */
  put(object: KubeObject): string[];
  delete(object: KubeObject): string[];
  /** Like `delete`, but a later version keeps the object, or brings it back. */
  dismiss(object: KubeObject): string[];
  replaceAll(objects: KubeObject[]): string[];
}

export function createIndex(): ObjectIndex {
  const objects = new Map<string, KubeObject>();
  const byKey = new Map<string, Set<KubeObject>>();
  const deleted = new Set<string>();
  const dismissed = new Map<string, KubeObject>();

  const drop = (uid: string) => {
    const old = objects.get(uid);
    objects.delete(uid);
    if (!old) return [];
    const keys = keysOf(old);
    for (const key of keys) if (byKey.get(key)?.delete(old) && byKey.get(key)?.size === 0) byKey.delete(key);
    return keys;
  };

  const put = (object: KubeObject) => {
    const uid = KEYS.uid(object);
    const old = objects.get(uid) ?? dismissed.get(uid);
    if (deleted.has(uid) || (old && laterOf(old, object) === old)) return [];
    const [before, after] = [drop(uid), keysOf(object)];
    objects.set(uid, object);
    for (const key of after) byKey.set(key, (byKey.get(key) ?? new Set()).add(object));
    return [...before, ...after];
  };

  return {
    find: (key) => [...(byKey.get(key) ?? [])],
    count: (key) => byKey.get(key)?.size ?? 0,
    wasDeleted: (object) => deleted.has(KEYS.uid(object)),
    put,
    delete(object) {
      deleted.add(KEYS.uid(object));
      return [KEYS.uid(object), ...drop(KEYS.uid(object))];
    },
    dismiss(object) {
      const uid = KEYS.uid(object);
      const known = objects.get(uid) ?? dismissed.get(uid);
      if (known && laterOf(object, known) !== object) return [];
      const { apiVersion, kind, metadata } = object;
      dismissed.set(uid, { apiVersion, kind, metadata: { resourceVersion: metadata.resourceVersion } });
      return [uid, ...drop(uid)];
    },
    replaceAll(listed) {
      const present = new Set(listed.map(KEYS.uid));
      return [...[...objects.keys()].filter((uid) => !present.has(uid)).flatMap(drop), ...listed.flatMap(put)];
    },
  };
}
