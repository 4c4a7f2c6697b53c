import { dig, isJsonObject } from '../model/json.js';
import { groupKind } from '../model/object.js';
import type { Member } from './declare.js';
import { compareOrder, placementOf } from './placement.js';
import { isJob, isTask } from './tasks.js';

/** Whether this is a Service whose pods, as far as the set shows, need not be there when it is judged. */
export function hasLatePods(service: Member, members: Member[]): boolean {
  const selector = dig(service.object, 'spec', 'selector');
  if (groupKind(service.object) !== 'Service' || !isJsonObject(selector)) return false;
  const wanted = Object.entries(selector);
  const workloads = members.filter(
    (member) =>
      wanted.every(([key, value]) => podLabel(member, key) === value) &&
      member.ref.namespace === service.ref.namespace &&
      // A migration or a smoke test often shares the application's labels, but is not what the Service is for.
      !isTask(member.object, member.directives),
  );
  return wanted.length > 0 && workloads.length > 0 && workloads.every((workload) => mayBeAbsent(workload, service));
}

function podLabel(member: Member, key: string) {
  if (isJob(member.object) && ['job-name', 'batch.kubernetes.io/job-name'].includes(key)) return member.ref.name;
  return dig(podOf(member), 'metadata', 'labels', key);
}

function podOf({ object }: Member) {
  if (object.kind === 'Pod') return object;
  return dig(object, 'spec', 'template') ?? dig(object, 'spec', 'jobTemplate', 'spec', 'template');
}

function mayBeAbsent(workload: Member, service: Member): boolean {
  if (['CronJob.batch', 'Job.batch'].includes(groupKind(workload.object))) return true;
  const written = placementOf(workload.object, workload.directives);
  const judged = placementOf(service.object, service.directives);
  if (judged.judgedIn === 'rollout') return written.phase === 'postdeploy';
  return compareOrder(written, judged) > 0;
}
