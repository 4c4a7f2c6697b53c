import type { Directives } from '../model/directives.js';
import { dig, isJsonObject } from '../model/json.js';
import { groupKind } from '../model/object.js';
import { isJob, isTask } from '../workloads/tasks.js';
import { compareOrder, placementOf } from './placement.js';
import type { Resource } from './resources.js';

/** For a Service whose pods, as far as the set shows, need not be there when it is judged. */
export function podlessDirectives(service: Resource, members: Resource[]): Directives {
  const selector = dig(service.object, 'spec', 'selector');
  if (groupKind(service.object) !== 'Service' || !isJsonObject(selector)) return {};
  const wanted = Object.entries(selector);
  const workloads = members.filter(
    (member) =>
      wanted.every(([key, value]) => podLabel(member, key) === value) &&
      member.ref.namespace === service.ref.namespace &&
      // A migration or a smoke test often shares the application's labels, but is not what the Service is for.
      !isTask(member.object, member.directives),
  );
  if (wanted.length === 0 || workloads.length === 0) return {};
  const lasting = workloads.filter(({ object }) => !['CronJob.batch', 'Job.batch'].includes(groupKind(object)));
  if (lasting.length === 0) return { servesJobs: true };
  return lasting.every((workload) => startsAfter(workload, service)) ? { skipEndpointValidation: true } : {};
}

function podLabel(member: Resource, key: string) {
  if (isJob(member.object) && ['job-name', 'batch.kubernetes.io/job-name'].includes(key)) return member.ref.name;
  return dig(podOf(member), 'metadata', 'labels', key);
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
