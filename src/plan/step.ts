import { plainlyUnchanged } from '../merge/needs-write.js';
import { fitsInRecord, lastAppliedOf, recordedManifest } from '../merge/record.js';
import { jsonEqual, parseJson } from '../model/json.js';
import { MANIFEST_DIGEST, OWNING_INVENTORY, TASK_OF_SET } from '../model/marks.js';
import type { KubeObject } from '../model/object.js';
import type { Method, Stamps, Write } from '../model/write.js';
import type { Member } from './declare.js';
import { type Placement, placementOf } from './placement.js';
import { digest } from './scope.js';
import { isJob, isTask, runStateOf, runsToCompletion } from './tasks.js';

/** What is to be done with one member of the set. */
export interface Step extends Member, Placement {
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

export function stepFor(member: Member, live: KubeObject | undefined, context: StepContext): Step {
  const { object, directives } = member;
  const task = isTask(object, directives);
  const write: Write = {
    type: member.type,
    object,
    name: member.ref.name,
    method: methodOf(member, live, task, context),
    stamps: stampsOf(member, live, task, context),
    live,
  };
  const intent = intentOf(member, write, task, context);
  if (intent === 'rerun') write.stamps = stampsOf(member, undefined, task, context);
  return { ...member, ...placementOf(object, directives), write, task, intent };
}

function methodOf(
  { object, directives }: Member,
  live: KubeObject | undefined,
  task: boolean,
  context: StepContext,
): Method {
  if (task || object.metadata.name === undefined) return 'create';
  return directives.method ?? (context.serverSide || !fitsInRecord(object, live) ? 'server-side' : 'client-side');
}

function intentOf(
  { object, directives }: Member,
  write: Write,
  task: boolean,
  { pods, fieldManager }: StepContext,
): Step['intent'] {
  const { live } = write;
  if (!live) return 'write';
  if (runsToCompletion(object) && directives.method !== 'create') {
    const state = runStateOf(live, pods);
    const same = sameManifest(write, live);
    if (live.metadata.deletionTimestamp) return 'rerun';
    if (task) return directives.run === 'on-change' && state === 'succeeded' && same ? 'keep' : 'rerun';
    if (same === false || state === 'failed' || directives.method === 'replace-force') return 'rerun';
  }
  return plainlyUnchanged(write, fieldManager) ? 'keep' : 'write';
}

/**
 * Whether the live Pod or Job was made from this manifest; undefined if it keeps no record of that.
 * Its own fields cannot tell, since admission changes them.
 */
function sameManifest(write: Write, live: KubeObject): boolean | undefined {
  const manifest = lastAppliedOf(write.object);
  const stamped = live.metadata.annotations?.[MANIFEST_DIGEST];
  const recorded = recordedManifest(live);
  if (recorded) return jsonEqual(recorded, parseJson(manifest));
  return stamped === undefined ? undefined : stamped === digest(manifest, 32);
}

function stampsOf({ object }: Member, live: KubeObject | undefined, task: boolean, context: StepContext): Stamps {
  const annotations: Record<string, string> = {};
  const existing = live?.metadata.annotations ?? {};
  // An empty owner releases an object that a deploy without an inventory has adopted.
  if (context.inventoryId || existing[OWNING_INVENTORY]) annotations[OWNING_INVENTORY] = context.inventoryId ?? '';
  // Adding the digest to a Job that kubectl made would be a write where none is needed.
  if ((task || isJob(object)) && (!live || existing[MANIFEST_DIGEST])) {
    annotations[MANIFEST_DIGEST] = digest(lastAppliedOf(object), 32);
  }
  return { annotations, labels: task && !live ? { [TASK_OF_SET]: context.setId } : {} };
}
