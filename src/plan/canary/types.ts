import type { Directives } from '../../model/directives.js';
import type { Phase } from '../../model/events.js';
import type { SourceLocation } from '../../model/manifest.js';
import type { KubeObject, ObjectRef } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import type { ResourceType } from '../../model/resource-type.js';

export interface CanaryRequest {
  sizes: readonly string[];
  durationMs: number;
  checks: readonly Resource[];
}

/** An object that exists only during the canary. */
export interface Temporary {
  readonly type: ResourceType;
  readonly object: KubeObject;
  /** The declared object that it is made from. */
  readonly origin: ObjectRef;
  readonly source?: SourceLocation;
  readonly directives: Directives;
}

/** A Deployment's twin, with the replicas of one step. */
export interface Twin extends Temporary {
  /** The running Deployment's pods, from which those follow. */
  readonly running: RunningCount;
}

export interface RunningCount {
  readonly replicas: number;
  readonly ready: number;
}

export interface Canary {
  /** For each namespace, the Job that owns the temporary objects, and takes them along when it expires. */
  readonly expiries: readonly Temporary[];
  /** The new values of the ConfigMaps and Secrets that are not written until after the canary. */
  readonly copies: readonly Temporary[];
  readonly steps: readonly CanaryStepStage[];
  /** The rollout needs the room that the twins take, so they leave before it. */
  readonly leavesEarly: boolean;
}

export type CanaryStage = StartCanaryStage | CanaryStepStage | EndCanaryStage;

/**
 * Creates the expiries and the copies. Those that a migration reads have a stage of their own before it, with no expiry,
 * since it may outlive the deploy. The next stage gives them one.
 */
export interface StartCanaryStage extends Pick<Canary, 'expiries' | 'copies'> {
  readonly type: 'start-canary';
  readonly phase: Phase;
}

/** Creates or scales the twins, and then judges them for the duration while the checks run. */
export interface CanaryStepStage {
  readonly type: 'canary-step';
  readonly phase: 'canary';
  readonly step: number;
  readonly steps: number;
  readonly size: string;
  readonly durationMs: number;
  readonly twins: readonly Twin[];
  readonly services: readonly Temporary[];
  readonly checks: readonly Temporary[];
}

/** Deletes every temporary object. So does a deploy that stops before this stage. */
export interface EndCanaryStage {
  readonly type: 'end-canary';
  readonly phase: Phase;
  /** Wait until the twins' pods are gone, and not only until they are stopping. */
  readonly untilGone: boolean;
}
