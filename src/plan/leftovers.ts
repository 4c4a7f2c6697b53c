import { uniqueBy } from '../model/collections.js';
import type { Directives } from '../model/directives.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { containersOf, podSpecOf } from '../workloads/pod-spec.js';
import { hasEnded, taskStateOf } from '../workloads/tasks.js';
import { readLiveDirectives } from './annotations.js';
import type { Change } from './change.js';
import type { Candidate } from './prune/guards.js';

export interface UnfinishedTask extends Candidate {
  directives: Directives;
}

/** Those of the set's earlier tasks, and of the Pods and Jobs whose name a step needs, that have not ended. */
export function leftoversOf(
  tasks: readonly Candidate[],
  steps: readonly Change[],
  jobPods: readonly KubeObject[],
): UnfinishedTask[] {
  const replaced = steps.flatMap(({ type, intent, write }) =>
    intent === 'rerun' && write.live ? { type, object: write.live } : [],
  );
  return uniqueBy([...tasks, ...replaced], ({ object }) => object.metadata.uid)
    .filter(({ object }) => !hasEnded(taskStateOf(object, jobPods)))
    .map((task) => ({
      ...task,
      directives: { mainContainer: mainContainerNamedSince(task.object, steps), ...readLiveDirectives(task.object) },
    }));
}

/** A task that hangs on its sidecar is mended by an annotation that only the next manifest has. */
function mainContainerNamedSince(task: KubeObject, steps: readonly Change[]): string | undefined {
  const namesOf = (object: KubeObject) => containersOf(podSpecOf(object)).map(({ name }) => name);
  const alike = steps.filter(
    ({ object }) =>
      groupKind(object) === groupKind(task) && namesOf(object).every((name) => namesOf(task).includes(name)),
  );
  return alike.find(({ directives }) => directives.mainContainer)?.directives.mainContainer;
}
