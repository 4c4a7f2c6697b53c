import type { Json } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Kubeconfig } from './config/kubeconfig.js';
import type { Timing } from './timing.js';

/** The part of client-node's `KubeConfig` that davit reads. */
export type ClientNodeConfig = Record<'getClusters' | 'getUsers' | 'getContexts', () => unknown>;

export interface ConnectOptions {
  /** Defaults to the kubeconfig's current context. */
  context?: string;
  /** Overrides `KUBECONFIG`. */
  kubeconfig?: string | ClientNodeConfig;
  /** Reads the kubeconfig's files, unless it has read them before. */
  loadKubeconfig?(explicit: string | undefined, env: NodeJS.ProcessEnv): Promise<Kubeconfig>;
  /** The maximum number of writes in flight. It is reduced while the server responds with 429. */
  concurrency?: number;
  env?: NodeJS.ProcessEnv;
  /** Receives retries and network errors (`debug`), and each distinct API warning on a write (`warning`). */
  onNotice?(level: 'debug' | 'warning', message: string): void;
  /** Receives each token or password as it is loaded, so that it can be masked. */
  onCredential?(secret: string): void;
  /** Overrides the directory where a pod's service account is mounted. */
  serviceAccountDir?: string;
  timing?: Partial<Timing>;
}

/** An empty namespace means cluster scope or, for a list, all namespaces. */
export interface Address {
  namespace: string;
  name: string;
}

export interface CallOptions {
  /** Cancels the call, which rejects with the signal's reason. A write that is still queued is never sent. */
  signal?: AbortSignal;
}

export interface ListOptions extends CallOptions {
  labelSelector?: string;
  fieldSelector?: string;
  /** Items then have only `apiVersion`, `kind` (the real ones) and `metadata`. */
  metadataOnly?: boolean;
  pageSize?: number;
  /**
   * Gives what to keep of each item as it arrives, or undefined for nothing. If it throws, the rest is not downloaded
   * and the call rejects. After a retry it sees items again.
   */
  keep?(object: KubeObject): KubeObject | undefined;
}

export interface WatchOptions extends Omit<ListOptions, 'keep'> {
  signal: AbortSignal;
  /** Gives what to keep of each version of an object. */
  keep?(object: KubeObject): KubeObject;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
  fieldManager?: string;
  /** Forces conflicts in a server-side apply. */
  force?: boolean;
  /** Bypasses the write queue, so that a Lease is renewed on time. */
  urgent?: boolean;
}

export interface DeleteOptions extends WriteOptions {
  uid: string;
  resourceVersion?: string;
  /** Defaults to Background. */
  propagation?: 'Background' | 'Foreground';
}

export type PatchType = 'strategic' | 'merge' | 'json' | 'apply';

export interface Discovery {
  /** Every served version of every kind. Within a group, the preferred version comes first. */
  types: ResourceType[];
  /** Group versions whose discovery failed, such as those of an aggregated API server that is down. */
  unavailable: string[];
}

export interface WatchHandlers {
  /** Receives the full current state: at the start, after a relist, and on each poll if watch is unavailable. */
  onSync(objects: KubeObject[]): void;
  onChange(object: KubeObject, deleted: boolean): void;
}

export interface LogAddress extends Address {
  container: string;
  /** Reads the log of the container's previous instance. */
  previous?: boolean;
}

/** A cluster, and the signal that cancels the calls made to it. */
export interface Connection {
  cluster: Cluster;
  signal: AbortSignal;
}

export interface FollowOptions extends CallOptions {
  /** Fires when the caller has seen the container exit, which the log itself may take a second longer to show. */
  exited?: AbortSignal;
}

export interface FollowedLog {
  /** The kubelet moved on to a new file meanwhile, so lines may be missing. */
  wasRotated: boolean;
}

/**
 * A connection to an API server. Objects are plain JSON.
 *
 * Reads, dry runs and deletes are retried on transient errors. Other writes are retried only if they are known not to
 * have taken effect, and otherwise reject with a LostAnswerError. An error response becomes an ApiError.
 */
export interface Cluster {
  readonly context: string;
  /** It uses the pod's service account, and no context of a kubeconfig. */
  readonly isInCluster?: boolean;
  /** The context's namespace, or `default`. */
  readonly defaultNamespace: string;

  discover(options?: CallOptions): Promise<Discovery>;
  /** Returns undefined if the object does not exist. */
  get(type: ResourceType, address: Address, options?: CallOptions): Promise<KubeObject | undefined>;
  /** Reads all pages. Each item has its `apiVersion` and `kind` set. */
  list(type: ResourceType, namespace: string, options?: ListOptions): Promise<KubeObject[]>;

  create(type: ResourceType, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  replace(type: ResourceType, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  patch(type: ResourceType, address: Address, as: PatchType, patch: Json, options?: WriteOptions): Promise<KubeObject>;
  /** Also succeeds if the object with that UID is already gone. Rejects with 409 if `resourceVersion` is stale. */
  delete(type: ResourceType, address: Address, options: DeleteOptions): Promise<void>;
  /** Sets a check that is awaited before each attempt at a write, except for urgent writes and dry runs. */
  guardWrites(guard: () => Promise<void>): void;

  /**
   * Lists and then watches, and resolves when the signal aborts. It resumes, relists and falls back to polling by
   * itself, and rejects only if the kind cannot be listed.
   */
  watch(type: ResourceType, namespace: string, handlers: WatchHandlers, options: WatchOptions): Promise<void>;

  /** The final state of a deleted object, if the server can still replay events from this resourceVersion. */
  lastVersion(type: ResourceType, object: KubeObject, options?: CallOptions): Promise<KubeObject | undefined>;

  /** Streams each log line of one container instance exactly once, across reconnects, until that instance exits. */
  followLog(address: LogAddress, onLine: (line: string) => void, options?: FollowOptions): Promise<FollowedLog>;
  /** Reads the log so far, or its last `tailLines` lines. */
  readLog(address: LogAddress, options?: CallOptions & { tailLines?: number }): Promise<string[]>;
  /**
   * Asks the kubelet whether a container keeps running for `ms`. The kubelet knows before the pod's status is updated.
   * Returns undefined if it cannot be asked.
   */
  keepsRunning(address: LogAddress, ms: number, options?: CallOptions): Promise<boolean | undefined>;

  /** Calls any other read-only JSON endpoint, such as OpenAPI or, with a body, an access review. */
  query(path: string, options?: CallOptions & { body?: Json }): Promise<Json>;

  close(): void;
}
