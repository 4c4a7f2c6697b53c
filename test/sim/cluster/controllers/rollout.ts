// How many replicas each of a Deployment's ReplicaSets should have next. Old ones are given oldest first.
import { sum } from '../values.js';

const wanted = (replicaSet) => replicaSet.spec.replicas;
const available = (replicaSet) => replicaSet.status.availableReplicas ?? 0;

export function limitsOf({ spec: { replicas, strategy } }) {
  if (strategy.type === 'Recreate') return { surge: 0, unavailable: 0 };
  const scaled = (value, round) =>
    typeof value === 'string' ? round((Number.parseInt(value, 10) * replicas) / 100) : value;
  const surge = scaled(strategy.rollingUpdate.maxSurge, Math.ceil);
  const unavailable = scaled(strategy.rollingUpdate.maxUnavailable, Math.floor);
  return { surge, unavailable: Math.min(replicas, surge === 0 && unavailable === 0 ? 1 : unavailable) };
}

export function nextSizeOfNew(deployment, size, old) {
  const { replicas, strategy } = deployment.spec;
  if (strategy.type === 'Recreate' || size >= replicas) return replicas;
  const room = replicas + limitsOf(deployment).surge - size - sum(old, wanted);
  return Math.min(replicas, size + Math.max(0, room));
}

/** Unavailable old pods go first, and then as many available ones as maxUnavailable allows. */
export function nextSizesOfOld(deployment, current, old) {
  const minAvailable = deployment.spec.replicas - limitsOf(deployment).unavailable;
  let removable = sum(old, wanted) + available(current) - minAvailable;
  if (removable <= 0) return old.map(wanted);
  const sizes = old.map((replicaSet) => {
    const cut = Math.max(0, Math.min(removable, wanted(replicaSet) - available(replicaSet)));
    removable -= cut;
    return wanted(replicaSet) - cut;
  });
  // A ReplicaSet's status may still count pods that it has been told to remove.
  let spare = sum([current, ...old], (it) => Math.min(available(it), wanted(it))) - minAvailable;
  return sizes.map((size) => {
    const cut = Math.max(0, Math.min(spare, size));
    spare -= cut;
    return size - cut;
  });
}
