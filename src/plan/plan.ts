// A Plan is plain, immutable JSON. Every command builds one, and engine/execute.ts runs it.
import type { Directives, HookRun } from '../model/directives.js';
import type { Problem } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import type { SourceLocation } from '../model/manifest.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Labels } from '../model/selector.js';
import type { HandOver, Operation } from '../model/write.js';
import type { CanaryStage } from './canary/types.js';
import type { Inventory } from './inventory.js';

export interface Plan {
  /** What happens to each declared object. The apply stages hold these same changes. */
  readonly changes: readonly Change[];
  readonly stages: readonly Stage[];
  readonly endState?: EndState;
  /** If a stage fails, undo the changes that were made. */
  readonly rollbackOnFailure?: boolean;
  /** Reasons why the plan must not be run. */
  readonly problems: readonly Problem[];
  readonly notices: readonly Notice[];
}

export interface Notice extends Problem {
  readonly level: 'debug' | 'info' | 'warning';
}

/** What the cluster will look like after the plan has run. */
export interface EndState {
  /** The declared objects, as the server is expected to store them. */
  readonly objects: readonly KubeObject[];
  /** Objects that the plan deletes, including by cascade, keyed by UID. Health checks ignore them. */
  readonly pendingDeletion: Record<string, ObjectRef>;
}

export interface Change<W extends Operation = Operation> {
  readonly ref: ObjectRef;
  readonly type: ResourceType;
  /** `recreate` deletes the live object first. `keep` sends no request. */
  readonly action: 'create' | 'update' | 'recreate' | 'keep';
  readonly reason: ChangeReason;
  /** Its `live` object is the precondition: if that has changed, the write is computed again. */
  readonly write: W;
  /** A further precondition: one of these objects must have been pruned. */
  readonly afterPruning?: readonly ObjectRef[];
  /** The desired object, if a manifest declares it. */
  readonly object?: KubeObject;
  readonly source?: SourceLocation;
  readonly directives: Directives;
  /** It runs to completion, like a migration. */
  readonly task: boolean;
  /** The phase that waits for its verdict. */
  readonly judgedIn: Phase;
  /** What the plan knows against a verdict of `ready`, such as pods that keep old configuration. */
  readonly caveat?: { readonly reason: string; readonly message: string };
  readonly staleSources?: readonly StaleSource[];
  /** Why its pods are replaced, if its manifest alone would not do that. */
  readonly restart?: string;
  /** Why a dry run could not check it. */
  readonly deferred?: string;
}

export type ChangeReason =
  | 'Absent'
  | 'Differs'
  | 'Unchanged'
  | 'AlreadyRan'
  | 'RunAgain'
  | 'ReplaceForce'
  | 'Recreate'
  | 'AutoscalerPruned'
  | 'Restart'
  | 'Rollback';

/** A live object. It may hold only its metadata. */
export interface LiveObject {
  readonly type: ResourceType;
  readonly object: KubeObject;
}

/** An object that has left the set. It is deleted unless a guard skips it. */
export interface Prune extends LiveObject {
  readonly skip?: Skip;
}

export interface Skip {
  readonly guard:
    | 'Controlled'
    | 'CopiedAnnotation'
    | 'Claimed'
    | 'KeepMarker'
    | 'EjsonKeys'
    | 'ProtectedNamespace'
    | 'HoldsTheSet'
    | 'RunningTask'
    | 'Data'
    | 'InUse'
    | 'Caller'
    | 'Terminating';
  readonly message: string;
}

/** What the delete guards need to know about the set and the flags. */
export interface GuardOptions {
  /** The namespace of the lock and the inventory. */
  readonly homeNamespace: string;
  readonly selector: Labels;
  readonly inventoryId?: string;
  readonly protectedNamespaces: readonly string[];
  readonly pruneData: boolean;
  /** Each deletion is awaited, and a workload counts as gone only once its pods are. */
  readonly untilGone?: boolean;
}

/** One unit of execution. `phase` is the public phase that it is reported in. */
export type Stage =
  | RecordStage
  | ApplyStage
  | CanaryStage
  | AwaitBackendsStage
  | AwaitKindsStage
  | WaitStage
  | ConfirmTasksStage
  | WaitIfReadyStage
  | StabilityStage
  | ConfirmStage
  | DrainStage
  | ReplacePodsStage
  | DeleteHooksStage
  | HandOverStage
  | PruneStage
  | RetireStage
  | ForgetStage;

/** Updates the inventory. It also removes what an earlier prune stage deleted or found to belong to someone else. */
export interface RecordStage {
  readonly type: 'record';
  readonly phase?: Phase;
  readonly inventory: Inventory;
  readonly add: readonly ObjectRef[];
  readonly remove: readonly ObjectRef[];
}

/** Makes changes in parallel. */
export interface ApplyStage {
  readonly type: 'apply';
  readonly phase: Phase;
  readonly changes: readonly Change[];
  /** Report a failed write in the result's `errors`, and not as the object's action. */
  readonly failuresAsErrors?: boolean;
}

/** The pods of the set that serve a webhook configuration or an APIService. */
export interface Backend {
  readonly services: readonly { readonly namespace: string; readonly selector: Labels }[];
  /** Something else has to fill in its `caBundle`. */
  readonly lacksCaBundle: boolean;
}

/** Waits, for a limited time, until each of the Services has a pod that has got this far. */
export interface AwaitBackendsStage {
  readonly type: 'await-backends';
  readonly phase: Phase;
  readonly backends: readonly {
    readonly resource: ObjectRef;
    readonly services: Backend['services'];
    readonly until: 'created' | 'ready';
  }[];
}

/** Waits until the cluster serves the kinds of these changes. The later stages then use their real types. */
export interface AwaitKindsStage {
  readonly type: 'await-kinds';
  readonly phase: Phase;
  readonly changes: readonly Change[];
  /** It lists each of them as namespaced, and is corrected if one is not. */
  readonly inventory?: Inventory;
}

/** Waits for a verdict on each of these objects that has been applied since its last one. */
export interface WaitStage {
  readonly type: 'wait';
  readonly phase: Phase;
  readonly resources: readonly ObjectRef[];
  readonly requireVerified?: boolean;
  /** A task passes as soon as its success is certain. A `confirm-tasks` stage follows. */
  readonly goesAhead?: boolean;
}

/** Waits until the cluster has recorded the result of each task that passed early. It also runs after a failure. */
export interface ConfirmTasksStage {
  readonly type: 'confirm-tasks';
  readonly phase: Phase;
}

/** Gives Deployments that may need a later migration a short time, and waits for verdicts on those that get ready. */
export interface WaitIfReadyStage extends Omit<WaitStage, 'type' | 'resources' | 'goesAhead'> {
  readonly type: 'wait-if-ready';
  readonly migration: ObjectRef;
  readonly deployments: readonly {
    readonly ref: ObjectRef;
    readonly selector: Labels;
    readonly hasProbe: boolean;
    /** The Deployment, and the objects whose verdicts rest on its pods. */
    readonly resources: readonly ObjectRef[];
  }[];
}

/** Goes on judging these objects, which have passed, for a fixed time. */
export interface StabilityStage extends Omit<WaitStage, 'type' | 'goesAhead'> {
  readonly type: 'stability';
  readonly durationMs: number;
}

/** The last look at objects that passed earlier. `resources` only have to exist. */
export interface ConfirmStage extends Omit<WaitStage, 'type' | 'goesAhead'> {
  readonly type: 'confirm';
  /** Workloads and custom resources, which are judged again. */
  readonly running: readonly ObjectRef[];
}

/** Waits until the pods of the old version are gone. */
export interface DrainStage {
  readonly type: 'drain';
  readonly phase: Phase;
}

/** Deletes the pods of a workload that does not roll by itself, one at a time. */
export interface ReplacePodsStage {
  readonly type: 'replace-pods';
  readonly phase: Phase;
  readonly workload: ObjectRef;
}

/** Deletes the hooks that this deploy wrote, if their outcome is one of `on`. It also runs if an earlier stage fails. */
export interface DeleteHooksStage {
  readonly type: 'delete-hooks';
  readonly phase: Phase;
  /** A task that `runsAgain` in `postdeploy` has to make room for that run. */
  readonly hooks: readonly { ref: ObjectRef; on: NonNullable<HookRun['deleteOn']>; runsAgain?: boolean }[];
  readonly guards: GuardOptions;
}

/** Makes the set the owner of those objects of a Helm release that the input does not have. */
export interface HandOverStage {
  readonly type: 'hand-over';
  readonly phase: Phase;
  readonly handOvers: readonly HandOver[];
}

/** Deletes the records of the Helm release that has been taken over. */
export interface RetireStage {
  readonly type: 'retire';
  readonly phase: Phase;
  readonly helm: { readonly name: string; readonly namespace: string };
  readonly release: { readonly records: readonly LiveObject[]; readonly deployed: KubeObject };
}

export interface PruneStage {
  readonly type: 'prune';
  readonly phase: 'prune';
  readonly prunes: readonly Prune[];
  readonly guards: GuardOptions;
  /** The last look, which is repeated if deletes follow a wait. */
  readonly look?: ConfirmStage;
}

/** The end of `delete`. Once the set is gone, it deletes what davit keeps about it, or the namespace with all of that. */
export interface ForgetStage {
  readonly type: 'forget';
  readonly phase: 'prune';
  readonly guards: GuardOptions;
  readonly inventory?: Inventory;
  /** The ConfigMap of the history. */
  readonly history?: KubeObject;
  /** The target Namespace, if davit created it or the inventory has it. */
  readonly namespace?: Prune;
  /** How the names of the claims begin that the set's StatefulSets have made. */
  readonly claimPrefixes: readonly string[];
}

/** A ConfigMap or Secret behind a StaleConfig caveat. */
export interface StaleSource {
  readonly ref: ObjectRef;
  /** Whether a restart helps, and no later deploy does it. */
  readonly needsRestart: boolean;
  /** The containers that use it, if each gets the new values just by starting again. */
  readonly readers?: readonly string[];
}
