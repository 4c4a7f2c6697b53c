import { dig, isJsonObject, type Json, type JsonObject, jsonEqual } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';

const CONFIGURATION = ['ConfigMap', 'Secret'];
const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'CronJob.batch'];

/** 0 for what a rollback puts back first, 1 for what it puts back then, undefined for what it leaves. */
export function undoOrder(object: KubeObject): number | undefined {
  const order = [CONFIGURATION, WORKLOADS].findIndex((kinds) => kinds.includes(groupKind(object)));
  return order < 0 ? undefined : order;
}

/** The JSON merge patch that undoes one write and no more: what others have changed since then stays. */
export function undoPatch(before: KubeObject, after: KubeObject): JsonObject {
  return difference(declaredPart(after), declaredPart(before));
}

function declaredPart({ status: _status, metadata, ...rest }: KubeObject): JsonObject {
  // The Deployment controller counts revisions up, also for a rollback.
  const { 'deployment.kubernetes.io/revision': _revision, ...annotations } = metadata.annotations ?? {};
  return { ...rest, metadata: { labels: metadata.labels ?? {}, annotations } };
}

function difference(from: JsonObject, to: JsonObject): JsonObject {
  const changed = [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key): [string, Json][] => {
    const [old, wanted] = [dig(from, key), dig(to, key)];
    if (jsonEqual(old, wanted)) return [];
    return [[key, isJsonObject(old) && isJsonObject(wanted) ? difference(old, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(changed);
}
