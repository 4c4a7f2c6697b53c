import type { Directives } from '../model/directives.js';
import { dig, isJsonObject } from '../model/json.js';
import { groupKind } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { isJob } from '../workloads/task-ending.js';
import { isTask } from '../workloads/tasks.js';
import { compareOrder, placementOf } from './placement.js';

/** Directives for a Service whose pods, according to the set, may not exist yet when it is judged. */
export function podlessDirectives(service: Resource, resources: Resource[]): Directives {
  const selector = dig(service.object, 'spec', 'selector');
  if (groupKind(service.object) !== 'Service' || !isJsonObject(selector)) return {};
  const wanted = Object.entries(selector);
  const workloads = resources.filter(
    (resource) =>
      wanted.every(([key, value]) => podLabel(resource, key) === value) &&
      resource.ref.namespace === service.ref.namespace &&
      // A migration or a smoke test often shares the application's labels, but is not what the Service is for.
      !isTask(resource.object, resource.directives),
  );
  if (wanted.length === 0 || workloads.length === 0) return {};
  const lasting = workloads.filter(({ object }) => !['CronJob.batch', 'Job.batch'].includes(groupKind(object)));
  if (lasting.length === 0) return { servesJobs: true };
  return lasting.every((workload) => startsAfter(workload, service)) ? { skipEndpointValidation: true } : {};
}

function podLabel(resource: Resource, key: string) {
  if (isJob(resource.object) && ['job-name', 'batch.kubernetes.io/job-name'].includes(key)) return resource.ref.name;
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
