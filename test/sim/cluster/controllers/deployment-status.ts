import { sum, timestamp } from '../values.js';
import { conditionOf, withCondition } from './controller.js';
import { limitsOf } from './rollout.js';

const count = (status, field) => status[field] ?? 0;

/** The Deployment's next status, and when its progress deadline falls. `started` is the reason if a rollout begins. */
export function deploymentStatus(deployment, current, all, started) {
  const { spec, metadata, status: before } = deployment;
  const total = (field) => sum(all, (replicaSet) => replicaSet.status[field]) || undefined;
  const availableReplicas = total('availableReplicas');
  const status = {
    observedGeneration: metadata.generation,
    replicas: total('replicas'),
    updatedReplicas: current?.status.replicas || undefined,
    readyReplicas: total('readyReplicas'),
    availableReplicas,
    unavailableReplicas: Math.max(0, sum(all, (it) => it.spec.replicas) - (availableReplicas ?? 0)) || undefined,
    conditions: before.conditions,
  };
  const set = (type, value, reason, message, isNews = false) => {
    const old = conditionOf(status, type);
    if (!isNews && old?.status === value && old.reason === reason) return;
    const condition = { type, status: value, reason, message, lastUpdateTime: timestamp() };
    status.conditions = withCondition(status.conditions, condition);
  };
  const progressing = () => conditionOf(status, 'Progressing');

  if (count(status, 'availableReplicas') >= spec.replicas - limitsOf(deployment).unavailable) {
    set('Available', 'True', 'MinimumReplicasAvailable', 'Deployment has minimum availability.');
  } else set('Available', 'False', 'MinimumReplicasUnavailable', 'Deployment does not have minimum availability.');

  if (spec.paused) {
    if (progressing()?.status !== 'False') set('Progressing', 'Unknown', 'DeploymentPaused', 'Deployment is paused');
    return { status };
  }
  if (progressing()?.reason === 'DeploymentPaused') {
    set('Progressing', 'Unknown', 'DeploymentResumed', 'Deployment is resumed');
  }
  const subject = current ? `ReplicaSet "${current.metadata.name}"` : `Deployment "${metadata.name}"`;
  if (started) set('Progressing', 'True', started, `Created new replica set "${current.metadata.name}"`, true);

  // After a finished rollout, neither scaling nor the loss of a pod starts the deadline again.
  const wasComplete = progressing()?.reason === 'NewReplicaSetAvailable';
  if (wasComplete && status.replicas === status.updatedReplicas) return { status };
  if (['replicas', 'updatedReplicas', 'availableReplicas'].every((field) => count(status, field) === spec.replicas)) {
    set('Progressing', 'True', 'NewReplicaSetAvailable', `${subject} has successfully progressed.`);
    return { status };
  }
  if (hasProgressed(before, status))
    set('Progressing', 'True', 'ReplicaSetUpdated', `${subject} is progressing.`, true);
  if (!progressing() || ['NewReplicaSetAvailable', 'ProgressDeadlineExceeded'].includes(progressing().reason)) {
    return { status };
  }
  const deadline = Date.parse(progressing().lastUpdateTime) + (spec.progressDeadlineSeconds + 1) * 1000;
  if (Date.now() < deadline) return { status, deadline };
  set('Progressing', 'False', 'ProgressDeadlineExceeded', `${subject} has timed out progressing.`);
  return { status };
}

function hasProgressed(before, after) {
  const old = (status) => count(status, 'replicas') - count(status, 'updatedReplicas');
  const grew = (field) => count(after, field) > count(before, field);
  return old(after) < old(before) || grew('updatedReplicas') || grew('readyReplicas') || grew('availableReplicas');
}
