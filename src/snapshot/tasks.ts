import { isLabelValue, labelsOfOwned, MAX_SELECTOR_VALUES, UNFINISHED_PODS } from '../kube/selection.js';
import { uniqueBy } from '../model/collections.js';
import { dig } from '../model/json.js';
import { refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { TYPES } from '../model/resource-type.js';
import { type Scope, setIdOf } from '../model/scope.js';
import { formatSelector } from '../model/selector.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import type { Inventory } from '../plan/inventory.js';
import type { Kinds } from '../plan/kinds.js';
import { foundIn, type Listing, type ResourceSnapshot } from '../plan/snapshot.js';
import { isJob } from '../workloads/task-ending.js';
import { isTask } from '../workloads/tasks.js';
import { WORKFLOW } from '../workloads/workflow.js';
import type { Reader } from './reader.js';

/** The label by which a Job's pods name it, unless it has a `manualSelector`. */
const JOB_NAME = 'job-name';

/** Reads the tasks of earlier deploys, in every namespace where the set has had one. */
export async function readTasks(
  reader: Reader,
  kinds: Kinds,
  resources: readonly Resource[],
  scope: Scope,
  inventory: Inventory | undefined,
): Promise<Pick<ResourceSnapshot, 'tasks' | 'jobPods'>> {
  const refs = [...resources.map(({ ref }) => ref), ...(inventory?.refs ?? [])];
  const namespaces = refs
    .filter(({ kind }) => ['Pod', 'Job', 'Workflow'].includes(kind))
    .map(({ namespace }) => namespace);
  // An earlier deploy may have used another --selector or --inventory, which matters if this one runs a task.
  const runsTask = resources.some(({ object, directives }) => isTask(object, directives));
  const selector = runsTask ? TASK_OF_SET : `${TASK_OF_SET}=${setIdOf(scope)}`;
  const workflow = kinds.find(WORKFLOW);

  const readIn = async (namespace: string) => {
    const [pods, jobs, ...workflows] = await Promise.all([
      reader.list(TYPES.pod, namespace, selector),
      reader.list(TYPES.job, namespace, selector),
      ...(workflow ? [reader.list(workflow, namespace, selector)] : []),
    ]);
    const owners = [
      ...foundIn([jobs]).map(({ object }) => ({ ref: refOf(object), object })),
      ...resources.filter(({ ref, object }) => ref.namespace === namespace && isJob(object)),
    ];
    return {
      tasks: [pods, jobs, ...workflows],
      jobPods: owners.length > 0 ? [await listJobPods(reader, namespace, owners)] : [],
    };
  };
  const read = await Promise.all([...new Set([scope.namespace, ...namespaces])].filter(Boolean).map(readIn));
  return { tasks: read.flatMap(({ tasks }) => tasks), jobPods: read.flatMap(({ jobPods }) => jobPods) };
}

/** All pods of these Jobs, and the unfinished pods of any Job, since one of the set may have been deleted. */
async function listJobPods(
  reader: Reader,
  namespace: string,
  jobs: readonly Pick<Resource, 'ref' | 'object'>[],
): Promise<Listing> {
  const names = new Set(jobs.map(({ ref }) => ref.name).filter(isLabelValue));
  const isShort = names.size > 0 && names.size <= MAX_SELECTOR_VALUES;
  const manual = jobs.filter(({ object }) => dig(object, 'spec', 'manualSelector'));
  const listings = await Promise.all([
    reader.select(TYPES.pod, namespace, {
      labelSelector: isShort ? `${JOB_NAME} in (${[...names]})` : JOB_NAME,
      keep: (pod) => (names.has(pod.metadata.labels?.[JOB_NAME] ?? '') ? pod : undefined),
    }),
    reader.select(TYPES.pod, namespace, { labelSelector: JOB_NAME, fieldSelector: UNFINISHED_PODS }),
    ...manual.map(({ object }) => reader.list(TYPES.pod, namespace, formatSelector(labelsOfOwned(object)))),
  ]);
  const pods = foundIn(listings).map(({ object }) => object);
  const found: Listing = {
    type: TYPES.pod,
    namespace,
    state: 'found',
    objects: uniqueBy(pods, ({ metadata }) => metadata.uid),
  };
  return listings.find(({ state }) => state === 'unreadable') ?? found;
}
