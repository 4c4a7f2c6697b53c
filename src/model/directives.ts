import type { KubeObject } from './object.js';

export type RequiredRollout = 'full' | 'none' | 'maxUnavailable' | { percent: number };

export interface RolloutCondition {
  /** A JSONPath into the live object. */
  path: string;
  value: string;
  customErrorMessage?: string;
  errorMessagePath?: string;
}

export interface RolloutConditions {
  /** All of these must match. */
  success: RolloutCondition[];
  /** The object fails if any of these matches. */
  failure: RolloutCondition[];
}

/** How a Helm or Argo CD hook runs in this deploy. */
export interface HookRun {
  /** Its place among the objects of its weight. Those with the same turn go together. */
  turn: number;
  /** It belongs to `postdeploy` too. `object` is set if another manifest declares it for that phase. */
  again?: { object?: KubeObject; weight: number; turn: number };
  /** It follows the rollout only because this is a first deploy. Later it comes before it. */
  isMigration?: boolean;
  deleteOn?: ('succeeded' | 'failed')[];
}

/** An object's parsed davit annotations. A custom resource inherits the last three from its CRD. */
export interface Directives {
  phase?: 'predeploy' | 'apply' | 'postdeploy';
  /** `davit/phase: canary`. A check is no member of the set, so it has no `phase`. */
  isCheck?: boolean;
  /** With false, a Deployment gets no canary. */
  canary?: boolean;
  weight?: number;
  run?: 'always' | 'on-change';
  mainContainer?: string;
  method?: 'create' | 'replace' | 'replace-force';
  requiredRollout?: RequiredRollout;
  skipEndpointValidation?: boolean;
  restartOnConfigChange?: boolean;
  /**
   * Derived from the manifests, not from an annotation: this Service's pods belong to Jobs, so they are short-lived.
   */
  servesJobs?: boolean;
  /** Derived too: a chart's Pod that is no hook. */
  isNoTask?: boolean;
  hook?: HookRun;
  /** In a chart that has pre hooks, the rest of `predeploy` waits for them. */
  inChart?: 'pre-hook' | 'after-hooks';
  timeoutMs?: number;
  rolloutConditions?: RolloutConditions;
  predeployed?: boolean;
}
