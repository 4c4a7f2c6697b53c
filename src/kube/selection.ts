// Ways to ask for, and to keep, less than a whole kind.
import { dig, digString, isJsonObject } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Labels } from '../model/selector.js';

/** The kinds of which a namespace may have hundreds of megabytes. The two functions below explain the flags. */
const CROWDED: Record<string, { isReadByName: boolean; pilesUp: boolean }> = {
  ConfigMap: { isReadByName: true, pilesUp: false },
  Secret: { isReadByName: true, pilesUp: false },
  Pod: { isReadByName: true, pilesUp: true },
  'Job.batch': { isReadByName: true, pilesUp: true },
  'ReplicaSet.apps': { isReadByName: false, pilesUp: true },
};

/** Whether a few objects of this kind are best read and watched by name. */
export function isReadByName(type: ResourceType): boolean {
  return CROWDED[groupKind(type)]?.isReadByName ?? false;
}

/** Whether objects of this kind stay in the namespace after their work is done. */
export function pilesUp(type: ResourceType): boolean {
  return CROWDED[groupKind(type)]?.pilesUp ?? false;
}

/** The field selector for the pods that are pending or running. */
export const UNFINISHED_PODS = 'status.phase!=Succeeded,status.phase!=Failed';

/** More values for one label would make too long a URL. */
export const MAX_SELECTOR_VALUES = 50;

/** The server refuses a whole selector if one of its values is invalid. */
export function isLabelValue(value: string): boolean {
  return /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i.test(value);
}

export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

/**
 * A label selector that matches all of these objects, and few others. Of the labels whose values differ, it has only
 * the one that tells them apart best, to keep the URL short.
 */
export function selectorCovering(objects: readonly KubeObject[]): string {
  const labels = Object.keys(objects[0]?.metadata.labels ?? {})
    .map((key) => ({
      key,
      values: [...new Set(objects.map((object) => digString(object, 'metadata', 'labels', key)))],
    }))
    .filter(({ values }) => !values.includes(undefined));
  const common = labels.filter(({ values }) => values.length === 1);
  const differing = labels
    .filter(({ values }) => values.length > 1 && values.length <= MAX_SELECTOR_VALUES && !values.includes(''))
    .sort((a, b) => b.values.length - a.values.length);
  return [
    ...common.map(({ key, values }) => `${key}=${values}`),
    ...differing.slice(0, 1).map(({ key, values }) => `${key} in (${values})`),
  ].join();
}

/** The `matchLabels` of a built-in workload. Each of its pods has them, because its controller releases any other. */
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
