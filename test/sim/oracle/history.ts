// What really happened in a story, as the cluster and its node saw it, beside what each command said.
import type { ResultEvent } from '../../../src/model/events.js';
import { hasCanaryName, isTemporary } from '../canary.js';
import { isHelmRecord, isRecordCopy } from '../helm.js';
import { isRecord } from '../records.js';
import type { Part, Sequel, Step } from '../story/story.js';
import { after, createLedger, keyOf } from './ledger.js';

export { keyOf };

export interface RunRecord {
  name: string;
  command: string;
  parts: Part[];
  /** One for each part. */
  manifests;
  /** Its manifests, and those of the tasks that `--no-tasks` skipped. */
  released?;
  /** The manifests of the hooks that were not due, and of those tasks. They are not among its parts. */
  skipped?;
  /** The canary's checks. They are not among its parts either. */
  checks: Part[];
  checkManifests;
  flags: Step['flags'] & Sequel['flags'];
  /** It is held to the plan that its diff saved. */
  isReviewed?: boolean;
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

export function createHistory() {
  const [lasting, canary] = [createLedger(), createLedger()];
  const ledgerOf = (object) => (isTemporary(object) || hasCanaryName(object.metadata) ? canary : lasting);
  const records = [];
  const helmRecords = [];
  const nodes: string[] = [];
  const runs: RunRecord[] = [];

  return {
    ...lasting,
    /** The temporary objects, with their ReplicaSets and pods. They are in nothing else here. */
    canary,
    /** The changes to the release history. Each `index` is that of the next of the other changes. */
    records,
    /** The same for Helm's records, and for davit's copy of one. */
    helmRecords,
    helmRecordsAt(time: number) {
      const last = new Map(helmRecords.filter(({ at }) => at <= time).map((it) => [it.key, after(it)]));
      return [...last.values()].filter((it) => it && isHelmRecord(it));
    },
    runs,
    /** The names of the nodes. */
    nodes,
    /** What people did. */
    actions: [],
    /** Why the simulation itself failed, as on a leaked timer. */
    breakdown: undefined as Error | undefined,

    addRun(run): RunRecord {
      runs.push({ ...run, events: [], faults: [], writes: [], recordFaults: [], recordWrites: [] });
      return runs.at(-1);
    },
    record({ cluster, now }) {
      nodes.push(...cluster.list('Node').map(({ metadata }) => metadata.name));
      cluster.onChange((change) => {
        if (['Event', 'EndpointSlice'].includes(change.object.kind)) return;
        const key = keyOf(change.object);
        const entry = { ...change, key, at: now(), index: lasting.changes.length };
        if (isRecord(change.object)) return void records.push(entry);
        if (isHelmRecord(change.object) || isRecordCopy(change.object)) return void helmRecords.push(entry);
        ledgerOf(change.object).addChange(entry);
      });
      cluster.onContainer((event) => ledgerOf(event.pod).addContainerEvent(event, now()));
    },
  };
}

export type History = ReturnType<typeof createHistory>;
