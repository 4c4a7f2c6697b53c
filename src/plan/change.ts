import { canonicalJson } from '../apply/merge/canonical-json.js';
import { fitsInLastApplied, lastAppliedOf, readLastApplied } from '../apply/merge/last-applied.js';
import { isKnownUnchanged } from '../apply/merge/needs-write.js';
import { isEmpty, without } from '../apply/merge/values.js';
import { dig, isJsonObject, type Json, type JsonObject, jsonEqual, parseJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { digest } from '../model/scope.js';
import {
  OWNING_INVENTORY,
  PLACEHOLDER_ANNOTATION,
  SPEC_DIGEST,
  TASK_OF_SET,
  TASK_OUTCOME,
} from '../model/stored-keys.js';
import type { Method, Stamps, Write } from '../model/write.js';
import { isJob, isTask, runsToCompletion, type TaskState, taskStateOf } from '../workloads/tasks.js';
import { type Placement, placementOf } from './placement.js';
import type { Resource } from './resources.js';

const PATCHABLE = ['activeDeadlineSeconds', 'backoffLimit', 'parallelism', 'suspend', 'ttlSecondsAfterFinished'];

/** What is to be done with one member of the set. */
export interface Change extends Resource, Placement {
  write: Write;
  task: boolean;
  /**
   * `keep`: it needs no write. `write`: it may need one.
   * `rerun`: the Pod or Job of its name has to end and be deleted, and it is then created anew.
   */
  intent: 'keep' | 'write' | 'rerun';
  /** Why the server could not try it beforehand, if it could not. */
  deferred?: string;
}

export interface StepContext {
  setId: string;
  inventoryId?: string;
  serverSide: boolean;
  fieldManager?: string;
  /** Those of the set's Jobs at least. */
  pods: readonly KubeObject[];
}

export function stepFor(member: Resource, live: KubeObject | undefined, context: StepContext): Change {
  const { object, directives } = member;
  const task = isTask(object, directives);
  const method = methodOf(member, live, task, context);
  const isDue = live && runsToCompletion(object) && isDueAgain(member, task, live, taskStateOf(live, context.pods));
  const staying = isDue ? undefined : live;
  const write: Write = {
    type: member.type,
    object: staying && method !== 'create' ? stillSuspended(object, staying) : object,
    name: member.ref.name,
    method,
    stamps: stampsOf(member, staying, task, context),
    live,
  };
  const isUnchanged = staying && isKnownUnchanged(write, context.fieldManager);
  const intent = isDue ? 'rerun' : isUnchanged ? 'keep' : 'write';
  return { ...member, ...placementOf(object, directives), write, task, intent };
}

function methodOf(
  { object, directives }: Resource,
  live: KubeObject | undefined,
  task: boolean,
  context: StepContext,
): Method {
  if (task || object.metadata.name === undefined) return 'create';
  return directives.method ?? (context.serverSide || !fitsInLastApplied(object, live) ? 'server-side' : 'client-side');
}

/** Whether the step starts a task. */
export function runs({ task, intent, write }: Change): boolean {
  return task && (intent === 'rerun' || !write.live);
}

/** Whether the step deletes the live object, to create it anew. */
export function deletesFirst({ intent, write }: Change): boolean {
  return intent === 'rerun' || (intent === 'write' && write.method === 'replace-force');
}

/** davit suspends a Job to stop its sidecars. Putting that back as drift would run it again. */
function stillSuspended(object: KubeObject, live: KubeObject): KubeObject {
  const { spec } = object;
  if (!live.metadata.annotations?.[TASK_OUTCOME] || !isJsonObject(spec)) return object;
  const wouldResume = (spec.suspend ?? dig(readLastApplied(live), 'spec', 'suspend')) !== undefined;
  return wouldResume ? { ...object, spec: { ...spec, suspend: true } } : object;
}

// By its record, since admission changes the live object's own fields.
function isDueAgain({ object, directives }: Resource, task: boolean, live: KubeObject, state: TaskState): boolean {
  if (directives.method === 'create') return false;
  if (live.metadata.deletionTimestamp || state === 'failed') return true;
  const recorded = readLastApplied(live);
  if (task)
    return !(
      directives.run === 'on-change' &&
      state === 'succeeded' &&
      jsonEqual(recorded, parseJson(lastAppliedOf(object)))
    );
  if (directives.run === 'always' || directives.method === 'replace-force') return true;
  const madeFrom = recorded ? workOf(recorded) : live.metadata.annotations?.[SPEC_DIGEST];
  return madeFrom !== undefined && madeFrom !== workOf(object);
}

/** A digest of what a Job does. The rest of it can be patched, and is no reason to do the work again. */
function workOf({ spec }: JsonObject): string {
  return digest(canonicalJson(without(isJsonObject(spec) ? spec : {}, ...PATCHABLE)), 32);
}

function stampsOf({ object }: Resource, live: KubeObject | undefined, task: boolean, context: StepContext): Stamps {
  const annotations: Record<string, string> = {};
  const existing = live?.metadata.annotations ?? {};
  // An empty owner releases an object that a deploy without an inventory has adopted.
  if (context.inventoryId || existing[OWNING_INVENTORY]) annotations[OWNING_INVENTORY] = context.inventoryId ?? '';
  // Server-side apply leaves no record to compare the next manifest with.
  if (isJob(object) && !task && context.serverSide) annotations[SPEC_DIGEST] = workOf(object);
  // The server records no manager for an apply that sets nothing, and pruning would never find the object.
  if (context.serverSide && isEmpty(annotations) && isOnlyAName(object)) annotations[PLACEHOLDER_ANNOTATION] = 'true';
  return { annotations, labels: task && !live ? { [TASK_OF_SET]: context.setId } : {} };
}

function isOnlyAName({ metadata, ...rest }: KubeObject): boolean {
  const isBlank = (value: Json | undefined): boolean =>
    value === undefined || value === null || (typeof value === 'object' && Object.values(value).every(isBlank));
  const { labels, annotations, finalizers } = metadata;
  return isBlank({ ...without(rest, 'apiVersion', 'kind', 'status'), labels, annotations, finalizers });
}
