import type { Address, Cluster, WriteOptions } from '../kube/cluster.js';
import type { KubeObject } from '../model/object.js';
import type { Write } from '../model/write.js';
import { CLIENT_SIDE_MANAGER } from './merge/managers.js';
import type { MergeSchema } from './merge/merge-schema.js';

/** One attempt at a write or a dry run. */
export interface Attempt {
  cluster: Cluster;
  /** Its `live` is the latest known version. */
  write: Write;
  schema: MergeSchema | undefined;
  /** Whether `live` was read for this attempt. The plan's copy may date from before a long migration. */
  fresh: boolean;
  dryRun: boolean;
  /** False if admission is known to refuse dry runs that it would accept as real writes. */
  serverValidation: boolean;
  /** For server-side apply. */
  fieldManager: string;
  forceConflicts: boolean;
  timeoutMs: number;
  signal: AbortSignal;
  deleteLive(write: Write): Promise<void>;
  /** Set when kubectl makes the write. Resolves to the stored object. */
  delegate?(verb: 'apply' | 'server-side' | 'create' | 'replace', body: KubeObject): Promise<KubeObject>;
}

export function addressOf({ object, name }: Write): Address {
  return { namespace: object.metadata.namespace ?? '', name };
}

export function readLive({ cluster, write, signal }: Pick<Attempt, 'cluster' | 'write' | 'signal'>) {
  return cluster.get(write.type, addressOf(write), { signal });
}

/** The options for every request except a server-side apply. */
export function updateOptions({ dryRun, signal }: Attempt): WriteOptions {
  return { dryRun, signal, fieldManager: CLIENT_SIDE_MANAGER };
}
