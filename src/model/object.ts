import type { Json } from './json.js';

export type OwnerReference = { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean };

export type Metadata = {
  name?: string;
  generateName?: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
  [field: string]: Json | undefined;
};

/** A manifest's content, or a live object, as plain JSON. */
export type KubeObject = { apiVersion: string; kind: string; metadata: Metadata; [field: string]: Json | undefined };

/** An object's identity, which does not include the API version. */
export interface ObjectRef {
  /** Empty for the core group. */
  group: string;
  kind: string;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return {
    group: groupOf(apiVersion),
    kind,
    namespace: metadata.namespace ?? '',
    name: metadata.name ?? metadata.generateName ?? '',
  };
}

/** A string key for maps and sets. */
export function refKey({ group, kind, namespace, name }: ObjectRef): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** `Pod` or `Deployment.apps`: a kind alone is ambiguous, since Knative has a Service too. */
export function groupKind(of: KubeObject | Pick<ObjectRef, 'group' | 'kind'>): string {
  const group = 'apiVersion' in of ? groupOf(of.apiVersion) : of.group;
  return group ? `${of.kind}.${group}` : of.kind;
}

/** `Deployment/web`, as messages name an object. */
export function describeRef({ kind, name }: Pick<ObjectRef, 'kind' | 'name'>): string {
  return `${kind}/${name}`;
}

/** As `describeRef`, with the object's namespace if that is not the given one. */
export function describeFrom(namespace: string, ref: ObjectRef): string {
  return describeRef(ref) + (ref.namespace && ref.namespace !== namespace ? ` in ${ref.namespace}` : '');
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

/** The form of a name that has to be a DNS label, as that of a namespace or a volume does. */
export const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
