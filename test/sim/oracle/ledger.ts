export const keyOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

export const after = (change) => (change?.type === 'deleted' ? undefined : change?.object);

/** The changes to some objects and the runs of their containers, with the ways to look back at them. */
export function createLedger() {
  const changes = [];
  const containers = [];
  const byKey = new Map();
  const changesOf = (key: string) => byKey.get(key) ?? [];
  const at = (key: string, time: number) => after(changesOf(key).findLast((change) => change.at <= time));
  const keys = (kind?: string) => [...byKey.keys()].filter((key) => !kind || key.startsWith(`${kind}/`));

  return {
    changes,
    /** Each run of a container. One that never stopped has an infinite `stoppedAt`. */
    containers,

    changesOf,
    at,
    /** An object as it was just before a change, or before a container started. */
    before: (key: string, { index }) => after(changesOf(key).findLast((change) => change.index < index)),
    /** All objects, or those of a kind, at a time. */
    allAt: (time: number, kind?: string) => keys(kind).flatMap((key) => at(key, time) ?? []),
    /** Each version of an object during a span of time, with undefined for its absence. */
    during: (key: string, from: number, to: number) => [
      at(key, from - 1),
      ...changesOf(key).flatMap((change) => (change.at >= from && change.at <= to ? [after(change)] : [])),
    ],
    /** The times within a span at which the cluster took each of its states. */
    moments: (from: number, to: number) => [
      ...new Set([from, ...changes.flatMap(({ at }) => (at > from && at <= to ? at : []))]),
    ],

    addChange(change) {
      changes.push(change);
      byKey.set(change.key, [...changesOf(change.key), change]);
    },
    addContainerEvent({ type, pod, container: name, exitCode }, time: number) {
      if (type === 'started')
        return void containers.push({ pod, name, startedAt: time, stoppedAt: Infinity, index: changes.length });
      const run = containers.findLast((it) => it.pod.metadata.uid === pod.metadata.uid && it.name === name);
      return void Object.assign(run, { stoppedAt: time, exitCode });
    },
  };
}
