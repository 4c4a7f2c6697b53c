import { uniqueBy } from '../model/collections.js';
import type { Directives } from '../model/directives.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { containersOf, podSpecOf } from '../model/pod-spec.js';
import { readLiveDirectives } from './annotations.js';
import type { Candidate } from './prune/guards.js';
import type { Step } from './step.js';
import { hasEnded, runStateOf } from './tasks.js';

export interface Leftover extends Candidate {
  directives: Directives;
}

/** Those of the set's earlier tasks, and of the Pods and Jobs whose name a step needs, that have not ended. */
export function leftoversOf(
  tasks: readonly Candidate[],
  steps: readonly Step[],
  jobPods: readonly KubeObject[],
): Leftover[] {
  const replaced = steps.flatMap(({ type, intent, write }) =>
    intent === 'rerun' && write.live ? { type, object: write.live } : [],
  );
  return uniqueBy([...tasks, ...replaced], ({ object }) => object.metadata.uid)
    .filter(({ object }) => !hasEnded(runStateOf(object, jobPods)))
    .map((task) => ({
      ...task,
      directives: { mainContainer: mainContainerNamedSince(task.object, steps), ...readLiveDirectives(task.object) },
    }));
}

/** A task that hangs on its sidecar is mended by an annotation that only the next manifest has. */
function mainContainerNamedSince(task: KubeObject, steps: readonly Step[]): string | undefined {
  const namesOf = (object: KubeObject) => containersOf(podSpecOf(object)).map(({ name }) => name);
  const alike = steps.filter(
    ({ object }) =>
      groupKind(object) === groupKind(task) && namesOf(object).every((name) => namesOf(task).includes(name)),
  );
  return alike.find(({ directives }) => directives.mainContainer)?.directives.mainContainer;
}
