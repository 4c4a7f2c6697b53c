import { groupBy, oncePer } from '../model/collections.js';
import type { Directives } from '../model/directives.js';
import { dig, isJsonObject } from '../model/json.js';
import { groupKind } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { isJob } from '../workloads/task-ending.js';
import { isTask } from '../workloads/tasks.js';
import { compareOrder, placementOf } from './placement.js';

const JOB_NAME_LABELS = ['job-name', 'batch.kubernetes.io/job-name'];

/** Directives for a Service whose pods, according to the set, may not exist yet when it is judged. */
export function podlessDirectives(service: Resource, resources: readonly Resource[]): Directives {
  const selector = dig(service.object, 'spec', 'selector');
  if (groupKind(service.object) !== 'Service' || !isJsonObject(selector)) return {};
  const wanted = Object.entries(selector);
  const [fewest = []] = wanted
    .map(([key, value]) => byPodLabel(resources).get(`${key}=${value}`) ?? [])
    .sort((a, b) => a.length - b.length);
  const workloads = fewest
    .map(({ resource }) => resource)
    .filter(
      (resource) =>
        wanted.every(([key, value]) => podLabel(resource, key) === value) &&
        resource.ref.namespace === service.ref.namespace &&
        // A migration or a smoke test often shares the application's labels, but is not what the Service is for.
        !isTask(resource.object, resource.directives),
    );
  if (workloads.length === 0) return {};
  const lasting = workloads.filter(({ object }) => !['CronJob.batch', 'Job.batch'].includes(groupKind(object)));
  if (lasting.length === 0) return { servesJobs: true };
  return lasting.every((workload) => startsAfter(workload, service)) ? { skipEndpointValidation: true } : {};
}

const byPodLabel = oncePer((resources: readonly Resource[]) => {
  const entries = resources.flatMap((resource) => {
    const own = Object.keys(dig(podOf(resource), 'metadata', 'labels') ?? {});
    const keys = isJob(resource.object) ? [...own, ...JOB_NAME_LABELS] : own;
    return keys.map((key) => ({ resource, label: `${key}=${podLabel(resource, key)}` }));
  });
  return groupBy(entries, ({ label }) => label);
});

function podLabel(resource: Resource, key: string) {
  if (isJob(resource.object) && JOB_NAME_LABELS.includes(key)) return resource.ref.name;
  return dig(podOf(resource), 'metadata', 'labels', key);
}

function podOf({ object }: Resource) {
  if (object.kind === 'Pod') return object;
  return dig(object, 'spec', 'template') ?? dig(object, 'spec', 'jobTemplate', 'spec', 'template');
}

function startsAfter(workload: Resource, service: Resource): boolean {
  const written = placementOf(workload.object, workload.directives);
  const judged = placementOf(service.object, service.directives);
  if (judged.judgedIn === 'rollout') return written.phase === 'postdeploy';
  return compareOrder(written, judged) > 0;
}
