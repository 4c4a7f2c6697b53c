// Generated from Kubernetes v1.34.3 by `npm run generate:merge-keys`. Do not edit.
import type { MergeSchema } from './merge-schema.js';

const ObjectMeta: MergeSchema = { finalizers: { keys: [] }, ownerReferences: { keys: ['uid'] } };
const AnyObject: MergeSchema = { metadata: { schema: ObjectMeta } };
const ComponentStatus: MergeSchema = { conditions: { keys: ['type'] }, metadata: { schema: ObjectMeta } };
const NodeSpec: MergeSchema = { podCIDRs: { keys: [] } };
const Node: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: NodeSpec } };
const Container: MergeSchema = {
  env: { keys: ['name'] },
  ports: { keys: ['containerPort', 'protocol'] },
  volumeDevices: { keys: ['devicePath'] },
  volumeMounts: { keys: ['mountPath'] },
};
const EphemeralContainer: MergeSchema = {
  env: { keys: ['name'] },
  ports: { keys: ['containerPort', 'protocol'] },
  volumeDevices: { keys: ['devicePath'] },
  volumeMounts: { keys: ['mountPath'] },
};
const EphemeralVolumeSource: MergeSchema = { volumeClaimTemplate: { schema: AnyObject } };
const Volume: MergeSchema = { ephemeral: { schema: EphemeralVolumeSource } };
const PodSpec: MergeSchema = {
  containers: { keys: ['name'], schema: Container },
  ephemeralContainers: { keys: ['name'], schema: EphemeralContainer },
  hostAliases: { keys: ['ip'] },
  imagePullSecrets: { keys: ['name'] },
  initContainers: { keys: ['name'], schema: Container },
  resourceClaims: { keys: ['name'], retainKeys: true },
  schedulingGates: { keys: ['name'] },
  topologySpreadConstraints: { keys: ['topologyKey', 'whenUnsatisfiable'] },
  volumes: { keys: ['name'], retainKeys: true, schema: Volume },
};
const Pod: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: PodSpec } };
const PodTemplateSpec: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: PodSpec } };
const PodTemplate: MergeSchema = { metadata: { schema: ObjectMeta }, template: { schema: PodTemplateSpec } };
const ReplicationControllerSpec: MergeSchema = { template: { schema: PodTemplateSpec } };
const ReplicationController: MergeSchema = {
  metadata: { schema: ObjectMeta },
  spec: { schema: ReplicationControllerSpec },
};
const ServiceSpec: MergeSchema = { ports: { keys: ['port', 'protocol'] } };
const Service: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: ServiceSpec } };
const ServiceAccount: MergeSchema = { metadata: { schema: ObjectMeta }, secrets: { keys: ['name'] } };
const MutatingWebhook: MergeSchema = { matchConditions: { keys: ['name'] } };
const MutatingWebhookConfiguration: MergeSchema = {
  metadata: { schema: ObjectMeta },
  webhooks: { keys: ['name'], schema: MutatingWebhook },
};
const ValidatingAdmissionPolicySpec: MergeSchema = {
  matchConditions: { keys: ['name'] },
  variables: { keys: ['name'] },
};
const ValidatingAdmissionPolicy: MergeSchema = {
  metadata: { schema: ObjectMeta },
  spec: { schema: ValidatingAdmissionPolicySpec },
};
const ValidatingWebhook: MergeSchema = { matchConditions: { keys: ['name'] } };
const ValidatingWebhookConfiguration: MergeSchema = {
  metadata: { schema: ObjectMeta },
  webhooks: { keys: ['name'], schema: ValidatingWebhook },
};
const DaemonSetSpec: MergeSchema = { template: { schema: PodTemplateSpec } };
const DaemonSet: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: DaemonSetSpec } };
const DeploymentSpec: MergeSchema = { strategy: { retainKeys: true }, template: { schema: PodTemplateSpec } };
const Deployment: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: DeploymentSpec } };
const ReplicaSetSpec: MergeSchema = { template: { schema: PodTemplateSpec } };
const ReplicaSet: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: ReplicaSetSpec } };
const StatefulSetSpec: MergeSchema = { template: { schema: PodTemplateSpec } };
const StatefulSet: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: StatefulSetSpec } };
const JobSpec: MergeSchema = { template: { schema: PodTemplateSpec } };
const JobTemplateSpec: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: JobSpec } };
const CronJobSpec: MergeSchema = { jobTemplate: { schema: JobTemplateSpec } };
const CronJob: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: CronJobSpec } };
const Job: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: JobSpec } };
const PodDisruptionBudgetSpec: MergeSchema = { selector: { replace: true } };
const PodDisruptionBudget: MergeSchema = {
  metadata: { schema: ObjectMeta },
  spec: { schema: PodDisruptionBudgetSpec },
};
const ResourceClaimTemplate: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: AnyObject } };
const CSINodeSpec: MergeSchema = { drivers: { keys: ['name'] } };
const CSINode: MergeSchema = { metadata: { schema: ObjectMeta }, spec: { schema: CSINodeSpec } };

export const MERGE_SCHEMAS: Readonly<Record<string, MergeSchema>> = {
  'authentication.k8s.io/v1/TokenRequest': AnyObject,
  'autoscaling/v1/Scale': AnyObject,
  'v1/Binding': AnyObject,
  'v1/ComponentStatus': ComponentStatus,
  'v1/ConfigMap': AnyObject,
  'v1/Endpoints': AnyObject,
  'v1/Event': AnyObject,
  'v1/LimitRange': AnyObject,
  'v1/Namespace': AnyObject,
  'v1/Node': Node,
  'v1/PersistentVolume': AnyObject,
  'v1/PersistentVolumeClaim': AnyObject,
  'v1/Pod': Pod,
  'v1/PodTemplate': PodTemplate,
  'v1/ReplicationController': ReplicationController,
  'v1/ResourceQuota': AnyObject,
  'v1/Secret': AnyObject,
  'v1/Service': Service,
  'v1/ServiceAccount': ServiceAccount,
  'policy/v1/Eviction': AnyObject,
  'admissionregistration.k8s.io/v1/MutatingWebhookConfiguration': MutatingWebhookConfiguration,
  'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy': ValidatingAdmissionPolicy,
  'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding': AnyObject,
  'admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration': ValidatingWebhookConfiguration,
  'apiextensions.k8s.io/v1/CustomResourceDefinition': AnyObject,
  'apiregistration.k8s.io/v1/APIService': AnyObject,
  'apps/v1/ControllerRevision': AnyObject,
  'apps/v1/DaemonSet': DaemonSet,
  'apps/v1/Deployment': Deployment,
  'apps/v1/ReplicaSet': ReplicaSet,
  'apps/v1/StatefulSet': StatefulSet,
  'authentication.k8s.io/v1/SelfSubjectReview': AnyObject,
  'authentication.k8s.io/v1/TokenReview': AnyObject,
  'authorization.k8s.io/v1/LocalSubjectAccessReview': AnyObject,
  'authorization.k8s.io/v1/SelfSubjectAccessReview': AnyObject,
  'authorization.k8s.io/v1/SelfSubjectRulesReview': AnyObject,
  'authorization.k8s.io/v1/SubjectAccessReview': AnyObject,
  'autoscaling/v1/HorizontalPodAutoscaler': AnyObject,
  'autoscaling/v2/HorizontalPodAutoscaler': AnyObject,
  'batch/v1/CronJob': CronJob,
  'batch/v1/Job': Job,
  'certificates.k8s.io/v1/CertificateSigningRequest': AnyObject,
  'coordination.k8s.io/v1/Lease': AnyObject,
  'discovery.k8s.io/v1/EndpointSlice': AnyObject,
  'events.k8s.io/v1/Event': AnyObject,
  'flowcontrol.apiserver.k8s.io/v1/FlowSchema': AnyObject,
  'flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration': AnyObject,
  'networking.k8s.io/v1/IPAddress': AnyObject,
  'networking.k8s.io/v1/Ingress': AnyObject,
  'networking.k8s.io/v1/IngressClass': AnyObject,
  'networking.k8s.io/v1/NetworkPolicy': AnyObject,
  'networking.k8s.io/v1/ServiceCIDR': AnyObject,
  'node.k8s.io/v1/RuntimeClass': AnyObject,
  'policy/v1/PodDisruptionBudget': PodDisruptionBudget,
  'rbac.authorization.k8s.io/v1/ClusterRole': AnyObject,
  'rbac.authorization.k8s.io/v1/ClusterRoleBinding': AnyObject,
  'rbac.authorization.k8s.io/v1/Role': AnyObject,
  'rbac.authorization.k8s.io/v1/RoleBinding': AnyObject,
  'resource.k8s.io/v1/DeviceClass': AnyObject,
  'resource.k8s.io/v1/ResourceClaim': AnyObject,
  'resource.k8s.io/v1/ResourceClaimTemplate': ResourceClaimTemplate,
  'resource.k8s.io/v1/ResourceSlice': AnyObject,
  'scheduling.k8s.io/v1/PriorityClass': AnyObject,
  'storage.k8s.io/v1/CSIDriver': AnyObject,
  'storage.k8s.io/v1/CSINode': CSINode,
  'storage.k8s.io/v1/CSIStorageCapacity': AnyObject,
  'storage.k8s.io/v1/StorageClass': AnyObject,
  'storage.k8s.io/v1/VolumeAttachment': AnyObject,
  'storage.k8s.io/v1/VolumeAttributesClass': AnyObject,
};
