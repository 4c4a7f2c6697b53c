import type { KubeObject } from '../model/object.js';
import type { Scope } from '../model/scope.js';
import type { CanaryRequest } from './canary/types.js';
import type { HelmState } from './helm/release.js';

/** The options that a deploy's plan depends on. */
export interface PlanOptions {
  scope: Scope;
  /** The namespace of the lock and the inventory. */
  homeNamespace: string;
  /** Files and directories that were named and hold no object. */
  blankInputs: readonly string[];
  /** False for `--no-tasks`. */
  tasks?: boolean;
  /** The plan is only shown, and may leave out what the account may not read. */
  isReadOnly?: boolean;

  serverSide: boolean;
  fieldManager?: string;
  engine: 'native' | 'kubectl';
  adopt: boolean;
  /** Set if the input has a chart. */
  helm?: HelmState;
  takeOverHelm?: boolean;
  /** Set if `tasks` is off because they have run, in this revision. */
  resumes?: number;
  /** As `KIND/NAME`. */
  recreate?: readonly string[];
  restartOnConfigChange: boolean;
  /** Set for a deploy with `--canary`. */
  canaryRequest?: CanaryRequest;

  verifyResult: boolean;
  requireVerified: boolean;
  stableForMs?: number;
  rollbackOnFailure: boolean;

  prune: boolean;
  /** Picks objects that this command leaves alone, although they are not in its input. It may get only metadata. */
  spares?(object: KubeObject): boolean;
  pruneEarly: boolean;
  pruneData: boolean;
  allowMassPrune: boolean;
  protectedNamespaces: readonly string[];
}
