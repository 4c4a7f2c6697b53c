import type { DavitEvent } from '../model/events.js';
import type { JsonObject } from '../model/json.js';

export interface ConnectionOptions {
  /** A context of the kubeconfig. */
  context: string;
  /** A path that takes the place of `KUBECONFIG`. */
  kubeconfig?: string;
  /** Gets every event as it happens, with secrets masked. If it throws, the work goes on, and the call then rejects. */
  onEvent?(event: DavitEvent): void;
  /** Stops new writes, releases the lock, and ends the call with the status `interrupted`. */
  signal?: AbortSignal;
}

export interface ManifestOptions {
  /** Files, directories, and `-` for standard input. */
  filenames?: readonly string[];
  recursive?: boolean;
  /** Directories for `kubectl kustomize` to build. */
  kustomize?: readonly string[];
  /** The variables of `.ejs` and `.erb` templates. */
  bindings?: JsonObject;
  currentSha?: string;
  partialsDir?: string;
  /** `key=value[,key=value]`: labels that every object of the set has. */
  selector?: string;
  /** Leave out the objects that lack the selector's labels, rather than refuse them. */
  selectorAsFilter?: boolean;
}

export interface WaitOptions {
  /** Bounds each wait. Default 300,000. */
  globalTimeoutMs?: number;
  /** How long trouble that might heal may last without progress. Default 30,000. */
  failureGraceMs?: number;
  /** How long a container with no readiness probe has to stay up. Default 3,000. */
  settleMs?: number;
  /** Fail on an object for which there is no rule. */
  requireVerified?: boolean;
}

export interface WatchOptions extends ConnectionOptions, ManifestOptions, WaitOptions {
  namespace: string;
}

/** Each is the flag of the same name, and has its default. */
export interface DeployOptions extends WatchOptions {
  verifyResult?: boolean;
  rollbackOnFailure?: boolean;

  prune?: boolean;
  pruneEarly?: boolean;
  pruneData?: boolean;
  allowMassPrune?: boolean;
  protectedNamespaces?: readonly string[];
  inventory?: string;
  adopt?: boolean;

  serverSide?: boolean;
  forceConflicts?: boolean;
  fieldManager?: string;
  engine?: 'native' | 'kubectl';
  concurrency?: number;

  lock?: 'auto' | 'required' | 'off';
  lockTimeoutMs?: number;
}
