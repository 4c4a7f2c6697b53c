import { percentOf } from '../../model/canary.js';
import type { CanaryStep } from '../../model/events.js';
import { digObjects, stringifyJson } from '../../model/json.js';
import { problemAt } from '../../model/manifest.js';
import { describeRef, type KubeObject, type ObjectRef } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import type { Notice } from '../plan.js';
import { twinOf } from './names.js';

export function skippedCheck({ manifest }: Resource, cause: string): Notice {
  return { level: 'info', ...problemAt(manifest, [], `this check is skipped, because ${cause}.`) };
}

/**
 * Leaves out the checks that have nothing to check, going by the twins that they name, as in `http://web-canary/`.
 * `served` are those of the `services` that get a twin.
 */
export function chooseChecks(
  checks: readonly Resource[],
  services: readonly ObjectRef[],
  served: readonly ObjectRef[],
) {
  const notices: Notice[] = [];
  const chosen = checks.filter((check) => {
    const named = servicesNamedBy(check, services);
    const absent = named.find((service) => !served.includes(service));
    if (!absent) return true;
    const cause = `it names ${twinOf(absent).name}, and no pod of ${describeRef(absent)} has a canary`;
    const isNeeded = named.some((service) => served.includes(service));
    const risk = `${cause}. It fails unless it skips what DAVIT_CANARY_SERVICES does not list. Write one check for each Service.`;
    notices.push(isNeeded ? { level: 'warning', ...problemAt(check.manifest, [], risk) } : skippedCheck(check, cause));
    return isNeeded;
  });
  return { checks: chosen, notices };
}

/** A name is in the check's namespace, unless one of the Services' namespaces follows it. */
function servicesNamedBy({ ref, object }: Resource, services: readonly ObjectRef[]): ObjectRef[] {
  const namespaces = new Set(services.map(({ namespace }) => namespace));
  const words = stringifyJson(podSpecOf(object))
    .replace(/\\./g, ' ')
    .matchAll(/([a-z0-9-]+)(?=\.([a-z0-9-]+)|)/g);
  const names = new Set(
    Array.from(words, ([, name, next = '']) => `${name}.${namespaces.has(next) ? next : ref.namespace}`),
  );
  return services.filter((service) => names.has(`${twinOf(service).name}.${service.namespace}`));
}

/** Tells each container of a check about the step. The variables come first, so that its own can refer to them. */
export function withStepVariables(check: KubeObject, step: CanaryStep, services: readonly ObjectRef[]): KubeObject {
  const addressOf = ({ name, namespace }: ObjectRef) =>
    namespace === check.metadata.namespace ? name : `${name}.${namespace}`;
  const total = (field: 'pods' | 'runningPods') => step.shares.reduce((sum, share) => sum + share[field], 0);
  const variables = {
    DAVIT_CANARY_STEP: step.step,
    DAVIT_CANARY_STEPS: step.steps,
    DAVIT_CANARY_SHARE: percentOf(total('pods'), total('runningPods')),
    DAVIT_CANARY_SECONDS: Math.ceil(step.durationMs / 1000),
    DAVIT_CANARY_DEPLOYMENTS: step.shares
      .map(({ deployment, twin }) => addressOf({ ...deployment, name: twin }))
      .join(' '),
    DAVIT_CANARY_SERVICES: services.map(addressOf).join(' '),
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
