import type { Json } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Timing } from './timing.js';

export interface ConnectOptions {
  /** The kubeconfig's current context if left out. */
  context?: string;
  /** Takes the place of `KUBECONFIG`. */
  kubeconfig?: string;
  /** The most writes in flight at once. Fewer are sent while the server answers 429. */
  concurrency?: number;
  env?: NodeJS.ProcessEnv;
  /** Told of retries and faults (`debug`) and of the server's warnings on writes (`warning`, once each). */
  onNotice?(level: 'debug' | 'warning', message: string): void;
  /** Told of each token or password as it is loaded, so that it can be masked. */
  onCredential?(secret: string): void;
  /** Where a pod's service account is mounted, if not in the usual place. */
  serviceAccountDir?: string;
  timing?: Partial<Timing>;
}

/** A namespace of '' means cluster scope, or for a list, every namespace. */
export interface Address {
  namespace: string;
  name: string;
}

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. A queued write is never sent. */
  signal?: AbortSignal;
}

export interface ListOptions extends CallOptions {
  labelSelector?: string;
  fieldSelector?: string;
  /** Items then have only `apiVersion`, `kind` (the real ones) and `metadata`. */
  metadataOnly?: boolean;
  pageSize?: number;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
  fieldManager?: string;
  /** For a server-side apply. */
  force?: boolean;
  /** Skips the queue of writes, so that a Lease is renewed on time. */
  urgent?: boolean;
}

export interface DeleteOptions extends WriteOptions {
  uid: string;
  resourceVersion?: string;
  /** Background if left out. */
  propagation?: 'Background' | 'Foreground';
}

export type PatchType = 'strategic' | 'merge' | 'json' | 'apply';

export interface Discovery {
  /** Every served version of every kind. Within a group, the preferred version comes first. */
  types: ResourceType[];
  /** Group versions whose kinds are unknown, such as those of an aggregated server that is down. */
  unavailable: string[];
}

export interface WatchHandlers {
  /** The whole current state: at the start, after a relist, and at each poll where watch is unavailable. */
  onSync(objects: KubeObject[]): void;
  onChange(object: KubeObject, deleted: boolean): void;
}

export interface LogAddress extends Address {
  container: string;
  /** The log of the container's previous run. */
  previous?: boolean;
}

/**
 * One connection to an API server, which passes objects as plain JSON.
 *
 * Reads, dry runs and deletes are retried on passing faults. Other writes are sent again only when they are known
 * not to have taken effect, and otherwise reject with a LostAnswerError. A refusal is an ApiError.
 */
export interface Cluster {
  readonly context: string;
  /** The context's namespace, or `default`. */
  readonly defaultNamespace: string;

  discover(options?: CallOptions): Promise<Discovery>;
  /** Undefined if there is no such object. */
  get(type: ResourceType, address: Address, options?: CallOptions): Promise<KubeObject | undefined>;
  /** All pages. Each item has its `apiVersion` and `kind`. */
  list(type: ResourceType, namespace: string, options?: ListOptions): Promise<KubeObject[]>;

  create(type: ResourceType, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  replace(type: ResourceType, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  patch(type: ResourceType, address: Address, as: PatchType, patch: Json, options?: WriteOptions): Promise<KubeObject>;
  /** Also succeeds if the object of that UID is already gone. Rejects with 409 if `resourceVersion` is outdated. */
  delete(type: ResourceType, address: Address, options: DeleteOptions): Promise<void>;
  /** From now on, this is awaited before each attempt at a write that is neither urgent nor a dry run. */
  guardWrites(guard: () => Promise<void>): void;

  /**
   * Lists, then watches, until the signal ends it, and then resolves. It resumes, relists and falls back to polling
   * by itself, and rejects only if the kind cannot be listed.
   */
  watch(
    type: ResourceType,
    namespace: string,
    handlers: WatchHandlers,
    options: ListOptions & { signal: AbortSignal },
  ): Promise<void>;

  /** What a deleted object was at its end, if the server still has its history from this version on. */
  lastVersion(type: ResourceType, object: KubeObject, options?: CallOptions): Promise<KubeObject | undefined>;

  /** Gives each line of one run of a started container once, across lost connections, until that run ends. */
  followLog(address: LogAddress, onLine: (line: string) => void, options?: CallOptions): Promise<void>;
  /** The lines so far, or the last of them. */
  readLog(address: LogAddress, options?: CallOptions & { tailLines?: number }): Promise<string[]>;
  /** Whether a container runs for this long yet, by its node, which knows before the pod's status does. Undefined if it will not say. */
  keepsRunning(address: LogAddress, ms: number, options?: CallOptions): Promise<boolean | undefined>;

  /** Any other JSON endpoint that changes nothing: OpenAPI, or with a body, an access review. */
  query(path: string, options?: CallOptions & { body?: Json }): Promise<Json>;

  close(): void;
}
