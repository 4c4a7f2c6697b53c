import { percentOf } from '../../model/canary.js';
import type { CanaryStep } from '../../model/events.js';
import { digObjects, stringifyJson } from '../../model/json.js';
import { problemAt } from '../../model/manifest.js';
import type { KubeObject } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import type { Notice } from '../plan.js';

export function skippedCheck({ manifest }: Resource, cause: string): Notice {
  return { level: 'info', ...problemAt(manifest, [], `this check is skipped, because ${cause}.`) };
}

/** The Services' twins that a check names, as in `http://web-canary/`. */
export function twinsNamedBy({ object }: Resource, names: readonly string[]): string[] {
  const words = new Set(stringifyJson(podSpecOf(object)).split(/\\.|[^a-z0-9-]/));
  return names.filter((name) => words.has(name));
}

/** Tells each container of a check about the step. The variables come first, so that its own can refer to them. */
export function withStepVariables(check: KubeObject, step: CanaryStep, services: readonly string[]): KubeObject {
  const total = (field: 'pods' | 'runningPods') => step.shares.reduce((sum, share) => sum + share[field], 0);
  const variables = {
    DAVIT_CANARY_STEP: step.step,
    DAVIT_CANARY_STEPS: step.steps,
    DAVIT_CANARY_SHARE: percentOf(total('pods'), total('runningPods')),
    DAVIT_CANARY_SECONDS: Math.ceil(step.durationMs / 1000),
    DAVIT_CANARY_DEPLOYMENTS: step.shares.map(({ twin }) => twin).join(' '),
    DAVIT_CANARY_SERVICES: services.join(' '),
  };
  const run = structuredClone(check);
  for (const container of containersOf(podSpecOf(run))) {
    container.env = [
      ...Object.entries(variables).map(([name, value]) => ({ name, value: `${value}` })),
      ...digObjects(container, 'env').filter(({ name }) => !Object.hasOwn(variables, String(name))),
    ];
  }
  return run;
}
