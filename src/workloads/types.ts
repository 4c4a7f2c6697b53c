// Kubernetes' own types, as the API server sends them.
import type * as k8s from '@kubernetes/client-node';
import type { KubeObject } from '../model/object.js';

/** The client library declares timestamps as dates, but in JSON they are strings. */
type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

type Typed<T> = KubeObject & Wire<Partial<Omit<T, 'apiVersion' | 'kind' | 'metadata'>>>;

export type CronJob = Typed<k8s.V1CronJob>;
export type CustomResourceDefinition = Typed<k8s.V1CustomResourceDefinition>;
export type DaemonSet = Typed<k8s.V1DaemonSet>;
export type Deployment = Typed<k8s.V1Deployment>;
export type EndpointSlice = Typed<k8s.V1EndpointSlice>;
export type CoreEvent = Typed<k8s.CoreV1Event>;
export type HorizontalPodAutoscaler = Typed<k8s.V2HorizontalPodAutoscaler>;
export type Ingress = Typed<k8s.V1Ingress>;
export type Job = Typed<k8s.V1Job>;
export type Namespace = Typed<k8s.V1Namespace>;
export type Node = Typed<k8s.V1Node>;
export type PersistentVolumeClaim = Typed<k8s.V1PersistentVolumeClaim>;
export type Pod = Typed<k8s.V1Pod>;
export type ReplicaSet = Typed<k8s.V1ReplicaSet>;
export type ResourceQuota = Typed<k8s.V1ResourceQuota>;
export type Service = Typed<k8s.V1Service>;
export type StatefulSet = Typed<k8s.V1StatefulSet>;
/** The fields of a Knative Service that are not conventional conditions. */
export type KnativeService = KubeObject & {
  status?: {
    latestCreatedRevisionName?: string;
    latestReadyRevisionName?: string;
    traffic?: { revisionName?: string; percent?: number; url?: string }[];
    url?: string;
  };
};
export type Workload = DaemonSet | Deployment | ReplicaSet | StatefulSet;

export type ContainerSpec = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type PodTemplate = Wire<k8s.V1PodTemplateSpec>;
