// The library's public option types. The compiler checks them against schema.ts.
import type { DavitEvent } from '../model/events.js';
import type { JsonObject } from '../model/json.js';

/** A `KubeConfig` of `@kubernetes/client-node`. Only its shape is named, so that any version of that package fits. */
export interface KubeConfigLike {
  getClusters(): readonly object[];
  getUsers(): readonly object[];
  getContexts(): readonly object[];
}

export interface ConnectionOptions {
  /** The kubeconfig context to use. */
  context: string;
  /** The kubeconfig file to use instead of `KUBECONFIG`, or a `KubeConfig` of `@kubernetes/client-node`. */
  kubeconfig?: string | KubeConfigLike;
  /** Receives each event as it happens, with secrets masked. If it throws, the command finishes and then rejects. */
  onEvent?(event: DavitEvent): void;
  /** Aborting it stops new writes, releases the lock, and ends the call with the status `interrupted`. */
  signal?: AbortSignal;
}

export interface ManifestOptions {
  /** Manifest files and directories. `-` is standard input. */
  filenames?: readonly string[];
  /** Objects, which may be models of `@kubernetes/client-node`, and YAML or JSON texts. They are not changed. */
  manifests?: readonly (object | string)[];
  /** Also read the subdirectories of `filenames`. */
  recursive?: boolean;
  /** Directories to build with `kubectl kustomize`. */
  kustomize?: readonly string[];
  /** `NAME=REF`: replaces that image, whatever its tag, in every pod template. */
  image?: readonly string[];
  /** Variables for `.ejs` and `.erb` templates. */
  bindings?: JsonObject;
  /** The value of `current_sha` in templates. */
  currentSha?: string;
  /** The directory that is searched first for template partials. */
  partialsDir?: string;
  /** `key=value[,key=value]`: labels that every object must have. */
  selector?: string;
  /** Ignore manifests that do not match `selector`, instead of failing. */
  selectorAsFilter?: boolean;
}

export interface ChartOptions {
  /** A Helm chart, which `helm` renders: a path, `REPO/NAME`, or an `oci://` or `https://` address. */
  chart?: string;
  /** The chart's release name. `inventory` defaults to `NAME-inventory`. */
  release?: string;
  /** The chart's version, or a range of versions. */
  chartVersion?: string;
  /** Values files, which SOPS may encrypt. Later ones win. */
  values?: readonly string[];
  /** `key=value`, as for `helm --set`. */
  set?: readonly string[];
  /** `key=value`, as for `helm --set-string`. */
  setString?: readonly string[];
}

export interface WaitOptions {
  /** The most that any wait may take. A kind's own limit can be shorter. @default 300_000 */
  globalTimeoutMs?: number;
  /** The limit for every wait, in place of each kind's own. An object's `davit/timeout-override` still wins. */
  timeoutMs?: number;
  /** After the rollout, fail if a pod restarts or loses readiness within this time. */
  stableForMs?: number;
  /** How long to tolerate crash loops and pull errors while there is no progress. @default 30_000 */
  failureGraceMs?: number;
  /** How long a container without a readiness probe must keep running to count as ready. @default 3000 */
  settleMs?: number;
  /** Fail if an object's health cannot be verified. @default false */
  requireVerified?: boolean;
}

export interface WatchOptions extends ConnectionOptions, ManifestOptions, ChartOptions, WaitOptions {
  /** The target namespace. */
  namespace: string;
  /** With false, migrations and other tasks are not run, watched or pruned. A canary's checks still run. @default true */
  tasks?: boolean;
}

export interface DeployOptions extends WatchOptions {
  /** Wait for the rollout. Migrations are awaited either way. @default true */
  verifyResult?: boolean;
  /** Restore the previous workloads, ConfigMaps and Secrets if the deploy fails. @default false */
  rollbackOnFailure?: boolean;

  /** Try the new pods beside the running ones first, in steps such as `10%,50%`. A plain number counts pods. */
  canary?: string;
  /** How long each step of the canary lasts. @default 60_000 */
  canaryForMs?: number;

  /** Delete objects that were removed from the manifests. @default true */
  prune?: boolean;
  /** Prune before the rollout, to free quota. @default false */
  pruneEarly?: boolean;
  /** Also prune PVCs and their owners, PersistentVolumes, CRDs and Namespaces. @default false */
  pruneData?: boolean;
  /** Allow a prune that deletes five or more objects and over half of the set. @default false */
  allowMassPrune?: boolean;
  /** Namespaces in which pruning is refused. @default ['default', 'kube-system', 'kube-public'] */
  protectedNamespaces?: readonly string[];
  /** The name of a ConfigMap that records the deployed objects. Only those are pruned. */
  inventory?: string;
  /** Take over objects that another set owns. @default false */
  adopt?: boolean;
  /** Take over the live Helm release named `release`, and retire its records after success. */
  takeOverHelm?: boolean;

  /** Create the target namespace if it does not exist. @default false */
  createNamespace?: boolean;
  /** How many releases to remember, besides the last good one. With 0, nothing is recorded. @default 10 */
  history?: number;
  /** Replace the pods that use a ConfigMap or Secret whose values change. @default false */
  restartOnConfigChange?: boolean;
  /** Objects to delete and create again, in this deploy only, as `KIND/NAME`. */
  recreate?: readonly string[];
  /** Have the server check each change with a dry run before the first write. `--no-dry-run` turns it off. @default true */
  serverValidation?: boolean;
  /** Use server-side apply. @default false */
  serverSide?: boolean;
  /** In a server-side apply, take over fields that other managers own. */
  forceConflicts?: boolean;
  /** The field manager for server-side apply. It is `davit` if not set. */
  fieldManager?: string;
  /** Whether davit's own client or kubectl sends the writes. @default 'native' */
  engine?: 'native' | 'kubectl';
  /** The maximum number of concurrent writes. @default 32 */
  concurrency?: number;

  /** Whether to lock with a Lease. `auto` deploys without a lock if Leases are forbidden. @default 'auto' */
  lock?: 'auto' | 'required' | 'off';
  /** How long to wait for another deploy to release the lock. @default 600_000 */
  lockTimeoutMs?: number;
}
