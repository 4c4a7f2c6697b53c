// Which version each pod of a workload runs.
import type { PodGroup } from '../../model/events.js';
import { dig, jsonEqual } from '../../model/json.js';
import { controllerOf, groupKind, type KubeObject } from '../../model/object.js';
import { isObserved } from '../../workloads/conditions.js';
import { hasImagesOf, imagesOf } from '../../workloads/images.js';
import {
  currentReplicaSet,
  daemonSetRevisions,
  podsOfGeneration,
  revisionOf,
  statefulSetRevisions,
} from '../../workloads/revisions.js';
import { keepsTemplate } from '../../workloads/template.js';
import type { Pod, ReplicaSet, StatefulSet } from '../../workloads/types.js';
import { changedTemplate, type History, mayHaveBeenWritten } from './history.js';

type Version = PodGroup['version'];

/** The pods that run the template of this version of a workload. Undefined for a kind that has no revisions. */
export function podsOfTemplate(workload: KubeObject, pods: Pod[], replicaSets: ReplicaSet[]): Pod[] | undefined {
  switch (groupKind(workload)) {
    case 'Deployment.apps': {
      const replicaSet = currentReplicaSet(workload, replicaSets);
      return replicaSet ? pods.filter((pod) => controllerOf(pod)?.uid === replicaSet.metadata.uid) : [];
    }
    // Until the controller has seen a template, the status names the revision before it.
    case 'StatefulSet.apps':
      return isObserved(workload) ? statefulSetRevisions(workload, pods).current : [];
    case 'DaemonSet.apps':
      return isObserved(workload) ? daemonSetRevisions(workload, pods).current : [];
    default:
      return undefined;
  }
}

export function versionsOf(history: History, live: KubeObject, pods: Pod[], replicaSets: ReplicaSet[]) {
  const current = podsOfTemplate(live, pods, replicaSets);
  if (!current) return (pod: Pod) => versionByImages(history, pod);
  const isCurrent = new Set(current);
  const liveVersion = versionOfTemplate(history, live);
  const isNew = new Set(podsOfWrite(history, pods, replicaSets));
  return (pod: Pod): Version => {
    if (isCurrent.has(pod)) return liveVersion;
    return isNew.has(pod) ? 'new' : 'old';
  };
}

function versionOfTemplate(history: History, live: KubeObject): Version {
  const { before, written, restored, result } = history;
  const isAsBefore = before && jsonEqual(dig(live, 'spec', 'template'), dig(before, 'spec', 'template'));
  if (isAsBefore && changedTemplate(history)) return 'old';
  if (written && !result.rolledBack && keepsTemplate(live, written, history.change.object)) return 'new';
  if (isAsBefore) return history.change.action === 'keep' ? 'new' : 'old';
  if (mayHaveBeenWritten(history)) return jsonEqual(imagesOf(live), result.images) ? 'new' : undefined;
  return [before, restored].some((version) => version && keepsTemplate(live, version)) ? 'old' : undefined;
}

/** The pods of the written template, which after a rollback is no longer the live one. */
function podsOfWrite({ before, written }: History, pods: Pod[], replicaSets: ReplicaSet[]): Pod[] {
  if (!written) return [];
  if (groupKind(written) === 'Deployment.apps') return podsOfTemplate(written, pods, replicaSets) ?? [];
  if (groupKind(written) === 'DaemonSet.apps') return podsOfGeneration(written, pods);
  // The answer to a write does not name a StatefulSet's new revision, so it is the one that was not there before.
  const { currentRevision, updateRevision } = (before as StatefulSet | undefined)?.status ?? {};
  return pods.filter(
    (pod) => ![currentRevision, updateRevision].includes(revisionOf(pod)) && hasImagesOf(pod, written),
  );
}

/** For other kinds, only a change of image tells the versions apart. */
function versionByImages(history: History, pod: Pod): Version {
  const { before, written, result } = history;
  if (!written && !mayHaveBeenWritten(history)) return 'old';
  const isNew = written && hasImagesOf(pod, written);
  const isOld = before && hasImagesOf(pod, before);
  if (isNew && (!isOld || result.action === 'unchanged')) return 'new';
  return isOld && !isNew ? 'old' : undefined;
}
