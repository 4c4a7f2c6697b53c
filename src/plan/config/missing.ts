// The ConfigMaps, Secrets and keys that a pod needs in order to start, and that exist nowhere.
import { oncePer, uniqueBy } from '../../model/collections.js';
import { type Json, stringifyJson } from '../../model/json.js';
import { describeRef, type ObjectRef, refKey } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import { listSome } from '../../model/text.js';
import { configUsesOf } from '../../workloads/config-uses.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import type { ResourceChange } from '../change.js';
import type { PlannedChanges } from '../changes.js';
import type { Notice } from '../plan.js';
import { locateIn } from '../problems.js';
import { configAfter, type DryRuns, keysIn, refUsedBy } from './consumers.js';

/** Kubernetes puts it in every namespace, a moment after creating that. */
const ROOT_CA = 'kube-root-ca.crt';
/** Custom kinds that are often named after the application, and produce no ConfigMap or Secret. */
const PRODUCES_NONE = /(Monitor|Rule|Route|[sS]caler|Policy)$|^(Rollout|ScaledJob|ScaledObject|VirtualService)$/;

/** What has to be looked up: the objects outside the set that are required by the pods that it writes. */
export function requiredOutsideTheSet({ changes }: PlannedChanges): ObjectRef[] {
  const declared = new Set(changes.map(({ ref }) => refKey(ref)));
  const required = changes.filter(({ action }) => action !== 'keep').flatMap(requirementsOf);
  return uniqueBy(
    required.map(({ ref }) => ref),
    refKey,
  ).filter((ref) => !declared.has(refKey(ref)) && ref.name !== ROOT_CA && !mayBeProduced(ref, changes));
}

/** `absent` has those of `requiredOutsideTheSet` that do not exist. Keys are checked only inside the set. */
export function missingConfigNotices(
  { changes, resources }: PlannedChanges,
  absent: readonly ObjectRef[],
  dryRuns: DryRuns,
): Notice[] {
  const locate = locateIn(resources);
  const declared = new Map(changes.map((change) => [refKey(change.ref), change]));
  const absentKeys = new Set(absent.map(refKey));

  function lackOf({ ref, keys }: { ref: ObjectRef; keys: readonly string[] }): string[] {
    if (absentKeys.has(refKey(ref))) return [`${describeRef(ref)}, which is neither in the set nor in the namespace`];
    const config = declared.get(refKey(ref));
    // One that is declared with no values is there for a controller to fill.
    if (!config || keysIn(config.object).size === 0) return [];
    const stored = keysIn(configAfter(config, dryRuns));
    const lacking = keys.filter((key) => !stored.has(key));
    if (lacking.length === 0 || mayBeProduced(ref, changes)) return [];
    return lacking.map((key) => `the key "${key}", which ${describeRef(ref)} lacks`);
  }

  return changes.flatMap((change): Notice[] => {
    const lacks = [...new Set(requirementsOf(change).flatMap(lackOf))];
    if (lacks.length === 0) return [];
    const message = `a new pod cannot start without ${listSome(lacks)}. Add what is missing, or mark the reference "optional: true".`;
    return [{ level: 'warning', ...locate(change.ref, message) }];
  });
}

function requirementsOf(change: ResourceChange) {
  const startsNoPod = runsToCompletion(change.object) && change.write.live && change.action !== 'recreate';
  const uses = startsNoPod ? [] : configUsesOf(podSpecOf(change.object));
  return uses.flatMap((use) => (use.optional ? [] : { ref: refUsedBy(change, use), keys: use.namedKeys }));
}

/**
 * Operators are too many to list. What one produces is named after its resource, as for a SealedSecret or a database,
 * or is named in it, as in a Certificate. Annotations, an Ingress and a task's command can ask for an object too.
 */
function mayBeProduced({ name, namespace }: ObjectRef, changes: readonly ResourceChange[]): boolean {
  return producersAmong(changes).some(
    ({ ref, words, isNamesake }) =>
      (ref.namespace === '' || ref.namespace === namespace) &&
      (words.has(name) || (isNamesake && name.includes(ref.name))),
  );
}

const producersAmong = oncePer((changes: readonly ResourceChange[]) =>
  changes.flatMap(({ ref, object }) => {
    const naming = (value: Json | undefined, isNamesake = false) => {
      const words = new Set(stringifyJson(value ?? '').split(/\\.|[^\w.-]+/));
      return { ref, words, isNamesake };
    };
    if (runsToCompletion(object))
      return containersOf(podSpecOf(object)).map(({ command, args }) => naming({ command, args }));
    if (ref.kind === 'Service') return naming(object.metadata.annotations);
    if (ref.kind === 'Ingress') return naming(object.spec);
    if (!isCustomGroup(ref.group) || podSpecOf(object)) return [];
    // A policy of Kyverno can generate any object.
    if (PRODUCES_NONE.test(ref.kind) && !ref.group.endsWith('kyverno.io')) return [];
    return naming(object.spec, true);
  }),
);
