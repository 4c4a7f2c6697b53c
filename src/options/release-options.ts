// The library's public option types for the commands that work on a set's history.
import type { ConnectionOptions, DeployOptions, WaitOptions } from './options.js';

/** If the namespace has the history of only one set, none of the options that name a set is needed. */
export interface HistoryOptions extends ConnectionOptions {
  /** The namespace that was deployed to. For a set of `global-deploy`, that of its context. */
  namespace: string;
  /** The set that was deployed with this inventory. */
  inventory?: string;
  /** The set that was deployed with this selector. */
  selector?: string;
  /** The set that was deployed with no inventory and no selector. */
  wholeNamespace?: boolean;
  /** With `selector`: the set of `global-deploy`, if one of `deploy` has the same selector. */
  global?: boolean;
}

type Locking = 'concurrency' | 'lock' | 'lockTimeoutMs';

/** An option that is left out has the value that the release was deployed with. */
export interface RollbackOptions
  extends HistoryOptions,
    WaitOptions,
    Pick<DeployOptions, Locking | 'verifyResult' | 'history' | 'restartOnConfigChange' | 'forceConflicts'>,
    Pick<DeployOptions, 'prune' | 'pruneEarly' | 'protectedNamespaces'>,
    Pick<DeployOptions, 'pruneData' | 'allowMassPrune' | 'adopt' | 'recreate'> {
  /** The revision to deploy again. By default, the last good one before what runs now. */
  to?: number;
  /** Leave the Secrets that exist as they are. */
  keepSecrets?: boolean;
  /** Emit a `change` event for each object, and write nothing. */
  dryRun?: boolean;
}

export interface DeleteOptions
  extends HistoryOptions,
    Pick<DeployOptions, Locking | 'globalTimeoutMs' | 'timeoutMs'>,
    Pick<DeployOptions, 'pruneData' | 'protectedNamespaces' | 'fieldManager'> {
  /** Nothing is deleted without it: the call emits its plan as `change` events, and fails. */
  yes?: boolean;
  /** Emit a `change` event for each object, and delete nothing. */
  dryRun?: boolean;
}
