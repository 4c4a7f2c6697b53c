import { hasStatus } from '../kube/errors.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import type { Permission } from '../plan/access.js';
import type { Candidate } from '../plan/prune/guards.js';
import type { Resource } from '../plan/resources.js';
import { isJob, runsToCompletion } from '../workloads/tasks.js';
import type { Reads } from './reads.js';

/** The pods of all Jobs. */
export const JOB_PODS = 'job-name';

export interface EarlierRuns {
  /** The Pods and Jobs that deploys of this set ran as tasks, ended or not. */
  tasks: Candidate[];
  jobPods: KubeObject[];
  gaps: Permission[];
}

export async function readEarlierRuns(
  reads: Reads,
  setId: string,
  namespaces: Iterable<string>,
  members: readonly Resource[],
): Promise<EarlierRuns> {
  const runs: EarlierRuns = { tasks: [], jobPods: [], gaps: [] };

  const readIn = async (namespace: string) => {
    const runners = members.filter(({ ref, object }) => ref.namespace === namespace && runsToCompletion(object));
    const list = async (type: ResourceType, selector: string) => {
      const listed = await reads.list(type, namespace, selector);
      if (Array.isArray(listed)) return listed;
      if (!hasStatus(listed, 403)) throw listed;
      // An account that runs no such task needs no sight of them.
      const needed = runners.some(({ ref }) => groupKind(ref) === groupKind(type));
      if (needed) runs.gaps.push({ verb: 'list', type, namespace, name: '' });
      return [];
    };
    const tasksOf = async (type: ResourceType) =>
      (await list(type, `${TASK_OF_SET}=${setId}`)).map((object) => ({ type, object }));

    const [pods, jobs] = await Promise.all([tasksOf(TYPES.pod), tasksOf(TYPES.job)]);
    runs.tasks.push(...pods, ...jobs);
    if (jobs.length > 0 || runners.some(({ object }) => isJob(object)))
      runs.jobPods.push(...(await list(TYPES.pod, JOB_PODS)));
  };

  await Promise.all([...new Set(namespaces)].filter(Boolean).map(readIn));
  return runs;
}
