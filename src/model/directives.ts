export type RequiredRollout = 'full' | 'none' | 'maxUnavailable' | { percent: number };

export interface RolloutCondition {
  /** A JSONPath into the live object. */
  path: string;
  value: string;
  customErrorMessage?: string;
  errorMessagePath?: string;
}

export interface RolloutConditions {
  /** All must hold. */
  success: RolloutCondition[];
  /** Any one fails the object. */
  failure: RolloutCondition[];
}

/** What an object's annotations ask of davit. A custom resource inherits the last three from its CRD. */
export interface Directives {
  phase?: 'predeploy' | 'apply' | 'postdeploy';
  weight?: number;
  run?: 'always' | 'on-change';
  mainContainer?: string;
  method?: 'create' | 'replace' | 'replace-force';
  requiredRollout?: RequiredRollout;
  skipEndpointValidation?: boolean;
  /** No annotation: the set shows that this Service's pods come from Jobs, and so come and go. */
  servesJobs?: boolean;
  timeoutMs?: number;
  rolloutConditions?: RolloutConditions;
  predeployed?: boolean;
}
