// What a behaviour is given: a Cluster, a namespace of its own, and short ways to use them.
import assert from 'node:assert/strict';

const PATIENCE_MS = 150_000;

export const conditionOf = (object, type) => object?.status?.conditions?.find((condition) => condition.type === type);
export const holds = (type) => (object) => conditionOf(object, type)?.status === 'True';
export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
export const withoutRepeats = (values) => values.filter((value, i) => i === 0 || value !== values[i - 1]);

/** Asserts that the call is refused with this status and reason, and returns the error. */
export async function refused(call, status, reason) {
  const error = await call.then(
    () => assert.fail(`expected a ${status}`),
    (refusal) => refusal,
  );
  assert.deepEqual([error.status, error.reason], [status, reason], error.message);
  return error;
}

/** `evict(podName)` is given by each side, since the Cluster interface has no such call. */
export async function runBehaviour(behaviour, { cluster, namespace, types, evict }) {
  const ended = new AbortController();
  const records = new Map();
  const waiters = new Set();
  const type = (kind) => types.find((served) => served.kind === kind);
  const at = (name) => ({ namespace, name });
  const placed = (object) => ({ ...object, metadata: { namespace, ...object.metadata } });

  /** Watches a kind from now on. Gives its current `objects` by name, and every version that was seen. */
  function record(kind) {
    records.set(kind, records.get(kind) ?? new Promise((resolve, reject) => startRecord(kind, resolve, reject)));
    return records.get(kind);
  }

  function startRecord(kind, onSynced, onFailure) {
    const seen = { objects: new Map(), versions: [] };
    const onChange = (object, deleted) => {
      if (deleted) seen.objects.delete(object.metadata.name);
      else seen.objects.set(object.metadata.name, object);
      seen.versions.push(object);
      for (const check of waiters) check();
    };
    const onSync = (objects) => {
      seen.objects.clear();
      for (const object of objects) onChange(object, false);
      onSynced(seen);
    };
    const scope = type(kind).namespaced ? namespace : '';
    cluster.watch(type(kind), scope, { onSync, onChange }, { signal: ended.signal }).catch(onFailure);
  }

  /** Resolves with the first truthy value that the condition gives for the objects of a kind. */
  async function untilAll(kind, condition) {
    const { objects } = await record(kind);
    return new Promise((resolve, reject) => {
      const end = (settle, value) => {
        waiters.delete(check);
        clearTimeout(timer);
        settle(value);
      };
      const giveUp = () => end(reject, new Error(`Never held: ${condition}\n${JSON.stringify([...objects.values()])}`));
      const timer = setTimeout(giveUp, PATIENCE_MS);
      const check = () => {
        const value = condition([...objects.values()]);
        if (value) end(resolve, value);
      };
      waiters.add(check);
      check();
    });
  }

  const context = {
    cluster,
    namespace,
    type,
    at,
    placed,
    evict,
    record,
    untilAll,
    until: (kind, name, condition) =>
      untilAll(kind, (all) => all.find((it) => it.metadata.name === name && condition(it))),
    untilGone: (kind, name) => untilAll(kind, (all) => !namesOf(all).includes(name)),
    get: (kind, name) => cluster.get(type(kind), at(name)),
    list: (kind, options) => cluster.list(type(kind), namespace, options),
    create: (object, options) => cluster.create(type(object.kind), placed(object), options),
    replace: (object, options) => cluster.replace(type(object.kind), placed(object), options),
    merge: (kind, name, patch, options) => cluster.patch(type(kind), at(name), 'merge', patch, options),
    strategic: (kind, name, patch, options) => cluster.patch(type(kind), at(name), 'strategic', patch, options),
    apply: (object, options) =>
      cluster.patch(type(object.kind), at(object.metadata.name), 'apply', placed(object), options),
    remove: ({ kind, metadata: { name, uid } }, options) => cluster.delete(type(kind), at(name), { uid, ...options }),
  };
  await behaviour(context).finally(() => ended.abort());
}
