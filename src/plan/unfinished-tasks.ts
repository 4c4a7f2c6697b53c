import { uniqueBy } from '../model/collections.js';
import type { Directives } from '../model/directives.js';
import type { Problem } from '../model/errors.js';
import { controllerOf, groupKind, type KubeObject, refOf } from '../model/object.js';
import { setIdOf } from '../model/scope.js';
import { type Labels, matchesSelector } from '../model/selector.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import { containersOf, podSpecOf } from '../workloads/pod-spec.js';
import { isJob } from '../workloads/task-ending.js';
import { taskStateOf } from '../workloads/tasks.js';
import { readLiveDirectives } from './annotations.js';
import { type ResourceChange, startsTask } from './change.js';
import { familyOf, isGeneratedFrom } from './family.js';
import { notOursGuard } from './guards/ownership.js';
import { type EarlierTask, unfinishedTaskGuard } from './guards/tasks.js';
import type { PlanOptions } from './options.js';
import type { LiveObject, Notice } from './plan.js';
import { foundIn, type ResourceSnapshot } from './snapshot.js';

/** A Pod, Job or Workflow that has to end before the deploy writes anything. */
export interface UnfinishedTask extends EarlierTask {
  directives: Directives;
}

type Options = Pick<PlanOptions, 'scope' | 'adopt' | 'prune' | 'tasks'>;

/** Looks at the tasks of earlier deploys, and at the earlier runs whose names this deploy needs. */
export function findUnfinishedTasks(
  changes: readonly ResourceChange[],
  snapshot: ResourceSnapshot,
  options: Options,
): { tasks: UnfinishedTask[]; problems: Problem[]; notices: Notice[] } {
  const starting = changes.filter(startsTask);
  const replaced = changes.flatMap(({ type, reason, write: { live } }) =>
    reason === 'RunAgain' && live ? { type, object: live, isOurs: true, isInTheWay: true } : [],
  );
  const earlier = foundIn(snapshot.tasks).flatMap((task) => {
    const isOurs = task.object.metadata.labels?.[TASK_OF_SET] === setIdOf(options.scope);
    const isRelevant = isOurs || starting.some(({ object }) => isPredecessor(task.object, object, options));
    return isRelevant ? { ...task, isOurs, isInTheWay: starting.length > 0, isSpared: options.tasks === false } : [];
  });
  const orphaned = podsOfDeletedJobs(changes, snapshot).map((pod) => ({ ...pod, isOurs: false, isInTheWay: true }));

  const found: ReturnType<typeof findUnfinishedTasks> = { tasks: [], problems: [], notices: [] };
  const pods = foundIn(snapshot.jobPods).map(({ object }) => object);
  for (const task of uniqueBy([...replaced, ...earlier, ...orphaned], ({ object }) => object.metadata.uid)) {
    const resource = refOf(task.object);
    const decision = unfinishedTaskGuard(task, pods, { hasFailed: false });
    if (decision.action === 'ended') continue;
    if (decision.action === 'block') found.problems.push({ resource, message: decision.message });
    else if (decision.action === 'ignore')
      found.notices.push({ level: 'warning', resource, message: decision.message });
    else found.tasks.push({ ...task, directives: directivesOf(task.object, changes) });
  }
  return found;
}

/**
 * Adding or changing --selector or --inventory gives a set a new id. So a task with another id still counts if this
 * deploy would prune it, or if it is an earlier run of this manifest, started by a set that could have held the manifest.
 */
function isPredecessor(task: KubeObject, manifest: KubeObject, { scope, adopt, prune }: Options): boolean {
  const { namespace, inventory, selector } = scope;
  const { [TASK_OF_SET]: earlierId = '', ...labels } = task.metadata.labels ?? {};
  if (prune && !inventory && matchesSelector(task, selector) && !notOursGuard(task, undefined)) return true;
  if (familyOf(task) !== familyOf(manifest)) return false;
  if (earlierId.startsWith('inventory-')) return adopt;
  const shared = Object.entries(labels).filter(([key, value]) => manifest.metadata.labels?.[key] === value);
  return selectorsOf(shared).some((selector) => setIdOf({ namespace, selector }) === earlierId);
}

/** The pods of a deleted Job work on until their grace period ends, and only the Job's name says whose they are. */
function podsOfDeletedJobs(changes: readonly ResourceChange[], { tasks, jobPods }: ResourceSnapshot): LiveObject[] {
  const existing = [...foundIn(tasks).map(({ object }) => object), ...changes.flatMap(({ write }) => write.live ?? [])];
  const starting = changes.filter(startsTask);
  const uids = new Set(existing.map(({ metadata }) => metadata.uid));
  return foundIn(jobPods).filter(({ object: pod }) => {
    const job = controllerOf(pod);
    if (!job || uids.has(job.uid) || taskStateOf(pod, []) !== 'running') return false;
    return starting.some(({ ref, object }) => {
      if (!isJob(object) || ref.namespace !== pod.metadata.namespace) return false;
      if (job.name === ref.name || isGeneratedFrom(job.name, object.metadata.generateName)) return true;
      // The timestamp in the name of a CronJob's Job looks like a hash too.
      const family = familyOf({ ...object, metadata: { namespace: ref.namespace, name: job.name } });
      return pod.metadata.deletionTimestamp !== undefined && family === familyOf(object);
    });
  });
}

/** An id holds only a hash of its selector, so every selector of up to four of these labels is tried. */
function selectorsOf(labels: [string, string][]): Labels[] {
  const subsets: [string, string][][] = [[]];
  for (const label of labels) {
    for (const subset of subsets.filter(({ length }) => length < 4)) subsets.push([...subset, label]);
  }
  return subsets.map((subset) => Object.fromEntries(subset));
}

/** The fix for a task that hangs on its sidecar is davit/main-container, which only the new manifest has. */
function directivesOf(task: KubeObject, changes: readonly ResourceChange[]): Directives {
  const namesOf = (object: KubeObject) => containersOf(podSpecOf(object)).map(({ name }) => name);
  const successor = changes.find(
    ({ object, directives }) =>
      directives.mainContainer &&
      groupKind(object) === groupKind(task) &&
      namesOf(object).every((name) => namesOf(task).includes(name)),
  );
  return { mainContainer: successor?.directives.mainContainer, ...readLiveDirectives(task) };
}
