// Ways to ask for, and to keep, less than a whole kind.
import { dig, isJsonObject } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Labels } from '../model/selector.js';

const OFTEN_CROWDED = ['ConfigMap', 'Secret', 'Pod', 'Job.batch'];

/** Whether a namespace may well have hundreds of megabytes or thousands of objects of this kind. */
export function isOftenCrowded(type: ResourceType): boolean {
  return OFTEN_CROWDED.includes(groupKind(type));
}

/** The field selector for the pods that are pending or running. */
export const UNFINISHED_PODS = 'status.phase!=Succeeded,status.phase!=Failed';

/** The server refuses a whole selector for one value that is not. */
export function isLabelValue(value: string): boolean {
  return /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i.test(value);
}

export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

/** Labels that all that a workload controls has, since its controller releases what stops matching. There may be none. */
export function labelsOfOwned(owner: KubeObject): Labels {
  const isBuiltIn = /\.(apps|batch)$/.test(groupKind(owner));
  const labels = dig(owner, 'spec', 'selector', 'matchLabels');
  return isBuiltIn && isJsonObject(labels) ? (labels as Labels) : {};
}

/** They are about half of a pod or a ReplicaSet. */
export function withoutManagedFields(object: KubeObject): KubeObject {
  const { managedFields: _, ...metadata } = object.metadata;
  return { ...object, metadata };
}
