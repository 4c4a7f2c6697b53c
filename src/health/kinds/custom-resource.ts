import type { RolloutCondition, RolloutConditions } from '../../model/directives.js';
import { dig, jsonEqual } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import {
  type Condition,
  condition,
  conditionsOf,
  describeCondition,
  observedGeneration,
} from '../../workloads/conditions.js';
import { textsAt } from '../../workloads/json-path.js';
import type { HealthContext } from '../context.js';
import { failed, type Health, heldBack, ready, UNOBSERVED, unverified, waiting } from '../health.js';

/** Kinds whose controllers always report `Ready`, so a missing condition means that no controller has acted. */
const REPORTS_READY =
  /\.(serving|eventing|messaging|sources)\.knative\.dev$|^(Certificate|Issuer|ClusterIssuer)\.cert-manager\.io$|^(Kustomization|HelmRelease|GitRepository|OCIRepository)\.\w+\.toolkit\.fluxcd\.io$|^ExternalSecret\.external-secrets\.io$|^Scaled(Object|Job)\.keda\.sh$/;

const UNDATED = unverified(
  'StatusUndated',
  'its status has not changed since the write, and names no observedGeneration',
);
const CONTROLLER_HINT = "Its status and its controller's log may say more.";

/** Judges a custom resource by the conventional `Ready`, `Reconciling` and `Stalled` conditions. */
export function customResourceHealth(resource: KubeObject, context: HealthContext): Health {
  const readiness = condition(resource, 'Ready');
  const stalled = condition(resource, 'Stalled', 'True');
  const reconciling = condition(resource, 'Reconciling', 'True');
  const unsynced = condition(resource, 'Synced', 'False');
  const refused = unsynced?.reason === 'ReconcilePaused' ? undefined : unsynced;
  const mustReport = REPORTS_READY.test(groupKind(resource));
  if (mustReport && dig(resource, 'spec', 'suspend') === true) return heldBack('Suspended', 'it is suspended');

  const deciding = stalled ?? readiness ?? reconciling ?? refused;
  if (!deciding) {
    const mayReport = context.written && context.type.hasStatus && !context.hasLasted('silent', context.settleMs);
    if (mustReport || mayReport) return { ...UNOBSERVED, message: 'waiting for a status' };
    return unverified('NoRule', 'it has no Ready condition and no rollout conditions');
  }

  const age = statusAge(resource, [deciding], context);
  if (age === 'stale') return UNOBSERVED;
  // This run's write may fix the stall, so the controller gets time to react.
  const delayMs = Math.max(context.settleMs, stalled ? context.failureGraceMs : 0);
  if (age === 'unknown' && !context.hasLasted('undated', delayMs)) return UNOBSERVED;
  if (stalled) return failed({ reason: 'Stalled', message: describeCondition(stalled), hint: CONTROLLER_HINT });
  // Crossplane stays Ready when the provider refuses a change.
  if (refused) return waiting(describeCondition(refused), { reason: 'NotReady' });
  if (readiness?.status === 'True' && !reconciling)
    return age === 'unknown' ? UNDATED : ready(readiness.message || 'ready');
  // False is also how an operator says "not yet", for as long as a database or a certificate takes.
  return waiting(describeCondition(reconciling ?? deciding), { reason: 'NotReady' });
}

/** Judges an object by the JSONPath conditions in its rollout-conditions annotation. */
export function declaredHealth(
  object: KubeObject,
  { success, failure }: RolloutConditions,
  context: HealthContext,
): Health {
  const holdsForAll = ({ path, value }: RolloutCondition) => {
    const found = textsAt(object, path);
    return found.length > 0 && found.every((text) => text === value);
  };
  const fault = failure.find(({ path, value }) => textsAt(object, path).includes(value));
  const unmet = success.find((entry) => !holdsForAll(entry));
  // A condition that does not decide the result, such as an old Failed=False, may never get a new generation.
  const decidingPaths = (fault ? [fault] : success).map(({ path }) => path).join();
  const named = conditionsOf(object).filter(({ type }) =>
    new RegExp(`["']${type.replace(/\W/g, '.')}["']`).test(decidingPaths),
  );

  const age = statusAge(object, named, context);
  if (age === 'stale') return UNOBSERVED;
  if (unmet && !fault) {
    const found = textsAt(object, unmet.path).find((text) => text !== unmet.value);
    const message = `waiting for ${unmet.path} to be ${unmet.value}${found === undefined ? '' : `, not ${found}`}`;
    return waiting(message, { reason: 'NotReady' });
  }
  if (age === 'unknown' && !context.hasLasted('undated', Math.max(context.settleMs, context.failureGraceMs)))
    return UNOBSERVED;
  if (!fault) return age === 'unknown' ? UNDATED : ready('its rollout conditions hold');
  return failed({
    reason: 'FailureCondition',
    message: detailOf(fault, object) || `${fault.path} is ${fault.value}`,
    hint: CONTROLLER_HINT,
  });
}

// Compares with the written generation. Without a status subresource, each status update raises the live one.
function statusAge(
  object: KubeObject,
  conditions: Condition[],
  context: HealthContext,
): 'current' | 'stale' | 'unknown' {
  const written = context.object.metadata.generation ?? 1;
  const marks = [observedGeneration(object), ...conditions.map(({ generation }) => generation)];
  const known = marks.filter((mark) => mark !== undefined);
  if (known.length > 0) return Math.min(...known) >= written ? 'current' : 'stale';
  // Other conditions may never get a new generation, so they can suggest a stale status but cannot prove it.
  const others = conditionsOf(object).flatMap(({ generation }) => generation ?? []);
  const mayBeStale = others.length > 0 ? Math.max(...others) < written : context.written && written > 1;
  const mayBeOld = mayBeStale && jsonEqual(object.status, context.object.status);
  return mayBeOld ? 'unknown' : 'current';
}

function detailOf(fault: RolloutConditions['failure'][number], object: KubeObject): string {
  if (fault.customErrorMessage !== undefined || !fault.errorMessagePath) return fault.customErrorMessage ?? '';
  const states = textsAt(object, fault.path);
  const messages = textsAt(object, fault.errorMessagePath);
  // Paths with equally many matches walk the same list, in which healthy items have messages too.
  const own = messages.length === states.length ? messages.filter((_, i) => states[i] === fault.value) : messages;
  return [...new Set(own.filter(Boolean))].join('; ');
}
