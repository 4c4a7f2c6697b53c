import { canonicalJson } from '../apply/merge/canonical-json.js';
import { replicasToKeep } from '../apply/merge/declared.js';
import { fitsInLastApplied, lastAppliedOf, readLastApplied } from '../apply/merge/last-applied.js';
import { isKnownUnchanged } from '../apply/merge/needs-write.js';
import { isEmpty, without } from '../apply/merge/values.js';
import { dig, isJsonObject, type Json, type JsonObject, jsonEqual, parseJson } from '../model/json.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { digest } from '../model/scope.js';
import {
  ORIGIN,
  OWNING_INVENTORY,
  PLACEHOLDER_ANNOTATION,
  SPEC_DIGEST,
  TASK_OF_SET,
  TASK_OUTCOME,
} from '../model/stored-keys.js';
import type { HelmOrigin, Method, Stamps, Write } from '../model/write.js';
import { taskEnding } from '../workloads/task-ending.js';
import { isTask, runsToCompletion, taskStateOf } from '../workloads/tasks.js';
import { isWorkflow } from '../workloads/workflow.js';
import { keptConfigStamps } from './config/stamps.js';
import { isImpliedNamespace } from './new-namespace.js';
import { type Placement, placementOf } from './placement.js';
import type { Backend, Change } from './plan.js';

/** The fields of a Job's spec that can be patched. Changing them is no reason to run the Job again. */
const PATCHABLE = ['activeDeadlineSeconds', 'backoffLimit', 'parallelism', 'suspend', 'ttlSecondsAfterFinished'];

/** The change that a deploy makes to one declared object. */
export interface ResourceChange extends Omit<Change<Write>, 'judgedIn'>, Readonly<Placement> {
  readonly object: KubeObject;
  /** The objects that have to pass their verdicts before it is written, and may not have by then. */
  readonly awaits?: readonly ObjectRef[];
  readonly backend?: Backend;
  readonly isTypeGuessed?: boolean;
}

export interface ChangeContext {
  setId: string;
  inventoryId?: string;
  serverSide: boolean;
  fieldManager?: string;
  /** `--recreate` names this object. */
  recreate?: boolean;
  fromHelm?: HelmOrigin;
  /** Has to include the pods of the set's Jobs. */
  pods: readonly KubeObject[];
}

export function planChange(resource: Resource, live: KubeObject | undefined, context: ChangeContext): ResourceChange {
  const { ref, type, object, directives, manifest, isTypeGuessed } = resource;
  const task = isTask(object, directives);
  const isRecreated = live !== undefined && context.recreate;
  const usualMethod = methodOf(resource, live, task, context);
  const method = isRecreated && !runsToCompletion(object) ? 'replace-force' : usualMethod;
  const runsAgain =
    live !== undefined && runsToCompletion(object) && (isRecreated || isDueAgain(resource, task, live, context));
  const existing = runsAgain ? undefined : live;
  const write: Write = {
    type,
    object: existing && method !== 'create' ? stillSuspended(object, existing) : object,
    name: ref.name,
    method,
    ...(method === 'replace-force' && usualMethod === 'server-side' && { afterRemoval: usualMethod }),
    stamps: stampsOf(resource, existing, task, context),
    live,
    ...(existing && context.fromHelm && { fromHelm: context.fromHelm }),
    plannedOwner: live?.metadata.annotations?.[OWNING_INVENTORY] ?? '',
  };
  if (isRecreated) write.replicasAfterRemoval = replicasToKeep(write, live);

  function decide(): Pick<Change, 'action' | 'reason'> {
    if (!live) return { action: 'create', reason: 'Absent' };
    if (runsAgain) return { action: 'recreate', reason: 'RunAgain' };
    if (method === 'replace-force') return { action: 'recreate', reason: isRecreated ? 'Recreate' : 'ReplaceForce' };
    const action = isKnownUnchanged(write, context.fieldManager) ? 'keep' : 'update';
    if (task && directives.method !== 'create') return { action, reason: 'AlreadyRan' };
    return { action, reason: action === 'keep' ? 'Unchanged' : 'Differs' };
  }
  const { source } = manifest;
  return {
    ref,
    type,
    isTypeGuessed,
    object,
    source,
    directives,
    task,
    write,
    ...decide(),
    ...placementOf(object, directives),
  };
}

export function startsTask({ task, action }: Change): boolean {
  return task && (action === 'create' || action === 'recreate');
}

/** The live object that the change was planned from, if there is one. */
export function liveOf({ write }: Change): KubeObject | undefined {
  return 'live' in write ? write.live : undefined;
}

/** Whether the change writes a manifest, as every change of a deploy does. */
export function writesManifest(change: Change): change is Change<Write> {
  return 'name' in change.write;
}

function methodOf(
  { object, directives }: Resource,
  live: KubeObject | undefined,
  task: boolean,
  context: ChangeContext,
): Method {
  if (task || object.metadata.name === undefined) return 'create';
  return directives.method ?? (context.serverSide || !fitsInLastApplied(object, live) ? 'server-side' : 'client-side');
}

/** davit suspends a Job to stop its sidecars. Reverting that as drift would run it again. */
function stillSuspended(object: KubeObject, live: KubeObject): KubeObject {
  const { spec } = object;
  if (!live.metadata.annotations?.[TASK_OUTCOME] || !isJsonObject(spec)) return object;
  const wouldResume = (spec.suspend ?? dig(readLastApplied(live), 'spec', 'suspend')) !== undefined;
  return wouldResume ? { ...object, spec: { ...spec, suspend: true } } : object;
}

// Compares with last-applied, because admission changes the live object's own fields.
function isDueAgain(
  { object, directives }: Resource,
  task: boolean,
  live: KubeObject,
  context: ChangeContext,
): boolean {
  const state = taskStateOf(live, context.pods);
  if (directives.method === 'create') return false;
  // A Workflow's spec can be patched, so one that is no task is deleted only if its manifest asks for that.
  if (isWorkflow(object) && !task && !directives.run && directives.method !== 'replace-force') return false;
  // A failure can be certain while a pod is still shutting down.
  const hasFailed = state === 'failed' || taskEnding(live, [], undefined)?.state === 'failed';
  if (live.metadata.deletionTimestamp || hasFailed) return true;
  const helmApplied = context.fromHelm?.manifests.at(-1);
  const lastApplied = helmApplied ? parseJson(lastAppliedOf(helmApplied)) : readLastApplied(live);
  if (task)
    return !(
      directives.run === 'on-change' &&
      state === 'succeeded' &&
      jsonEqual(lastApplied, parseJson(lastAppliedOf(object)))
    );
  if (directives.run === 'always' || directives.method === 'replace-force') return true;
  const createdFrom = isJsonObject(lastApplied) ? specDigestOf(lastApplied) : live.metadata.annotations?.[SPEC_DIGEST];
  return createdFrom !== undefined && createdFrom !== specDigestOf(object);
}

function specDigestOf({ spec }: JsonObject): string {
  return digest(canonicalJson(without(isJsonObject(spec) ? spec : {}, ...PATCHABLE)), 32);
}

function stampsOf({ object }: Resource, live: KubeObject | undefined, task: boolean, context: ChangeContext): Stamps {
  const annotations: Record<string, string> = {};
  const existing = live?.metadata.annotations ?? {};
  // An empty owner releases an object that a deploy without an inventory has adopted.
  const isMember = live !== undefined || !isImpliedNamespace(object);
  if ((context.inventoryId && isMember) || OWNING_INVENTORY in existing)
    annotations[OWNING_INVENTORY] = context.inventoryId ?? '';
  // What `service apply` made is never pruned, until a set takes it over.
  if (ORIGIN in existing && !object.metadata.annotations?.[ORIGIN]) annotations[ORIGIN] = '';
  // Server-side apply leaves no last-applied annotation to compare the next manifest with.
  if (runsToCompletion(object) && !task && context.serverSide) annotations[SPEC_DIGEST] = specDigestOf(object);
  // The server records no manager for an apply that sets nothing, so pruning would never find the object.
  if (context.serverSide && isEmpty(annotations) && isOnlyAName(object)) annotations[PLACEHOLDER_ANNOTATION] = 'true';
  const kept = keptConfigStamps(live);
  const labels: Stamps['labels'] = task && !live ? { [TASK_OF_SET]: context.setId } : {};
  return { ...kept, annotations: { ...annotations, ...kept.annotations }, labels };
}

function isOnlyAName({ metadata, ...rest }: KubeObject): boolean {
  const isBlank = (value: Json | undefined): boolean =>
    value === undefined || value === null || (typeof value === 'object' && Object.values(value).every(isBlank));
  const { labels, annotations, finalizers } = metadata;
  return isBlank({ ...without(rest, 'apiVersion', 'kind', 'status'), labels, annotations, finalizers });
}
