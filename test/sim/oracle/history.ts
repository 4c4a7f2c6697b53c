// What really happened in a story, as the cluster and its node saw it, beside what each command said.
import type { ResultEvent } from '../../../src/model/events.js';
import { isHelmRecord, isRecordCopy } from '../helm.js';
import { isRecord } from '../records.js';
import type { Part, Sequel, Step } from '../story/story.js';

export interface RunRecord {
  name: string;
  command: string;
  parts: Part[];
  /** One for each part. */
  manifests;
  /** The manifests of the hooks that were not due. They are not among its parts. */
  skipped?;
  flags: Step['flags'] & Sequel['flags'];
  /** For a rollback: the run whose release it deploys. Its parts and flags follow from that one's. */
  source?: RunRecord;
  inputMs?: number;
  startedAt: number;
  endedAt?: number;
  /** Absent if it was killed. */
  result?: ResultEvent;
  signal?: { what: string; at: number };
  /** Each of these has the time `at`. */
  events;
  faults;
  /** The requests that it began, whatever became of them. */
  writes;
  /** The same two for the release history, whose faults excuse no failure of a deploy. */
  recordFaults;
  recordWrites;
}

export const keyOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

export function createHistory() {
  const changes = [];
  const records = [];
  const helmRecords = [];
  const containers = [];
  const nodes: string[] = [];
  const runs: RunRecord[] = [];
  const byKey = new Map();
  const changesOf = (key: string) => byKey.get(key) ?? [];
  const after = (change) => (change?.type === 'deleted' ? undefined : change?.object);
  const at = (key: string, time: number) => after(changesOf(key).findLast((change) => change.at <= time));
  const keys = (kind?: string) => [...byKey.keys()].filter((key) => !kind || key.startsWith(`${kind}/`));

  return {
    changes,
    /** The changes to the release history. Each `index` is that of the next of the other changes. */
    records,
    /** The same for Helm's records, and for davit's copy of one. */
    helmRecords,
    helmRecordsAt(time: number) {
      const last = new Map(helmRecords.filter(({ at }) => at <= time).map((it) => [it.key, after(it)]));
      return [...last.values()].filter((it) => it && isHelmRecord(it));
    },
    /** Each run of a container. One that never stopped has an infinite `stoppedAt`. */
    containers,
    runs,
    /** The names of the nodes. */
    nodes,
    /** What people did. */
    actions: [],
    /** Why the simulation itself failed, as on a leaked timer. */
    breakdown: undefined as Error | undefined,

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

    addRun(run): RunRecord {
      runs.push({ ...run, events: [], faults: [], writes: [], recordFaults: [], recordWrites: [] });
      return runs.at(-1);
    },
    record({ cluster, now }) {
      nodes.push(...cluster.list('Node').map(({ metadata }) => metadata.name));
      cluster.onChange((change) => {
        if (['Event', 'EndpointSlice'].includes(change.object.kind)) return;
        const key = keyOf(change.object);
        const entry = { ...change, key, at: now(), index: changes.length };
        if (isRecord(change.object)) return void records.push(entry);
        if (isHelmRecord(change.object) || isRecordCopy(change.object)) return void helmRecords.push(entry);
        changes.push(entry);
        byKey.set(key, [...changesOf(key), changes.at(-1)]);
      });
      cluster.onContainer(({ type, pod, container: name, exitCode }) => {
        if (type === 'started')
          return void containers.push({ pod, name, startedAt: now(), stoppedAt: Infinity, index: changes.length });
        const run = containers.findLast((it) => it.pod.metadata.uid === pod.metadata.uid && it.name === name);
        return void Object.assign(run, { stoppedAt: now(), exitCode });
      });
    },
  };
}

export type History = ReturnType<typeof createHistory>;
