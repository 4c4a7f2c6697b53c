// Fields that the cluster fills in. Writing a manifest's empty value over one would undo that on every deploy.
import { dig, digObjects, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { groupKind } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';

/** A line feed in base64, which scaffolding tools write because the field was once required. */
const BLANK_BUNDLE = 'Cg==';

export function isAggregatedRole(manifest: JsonObject, type: ResourceType): boolean {
  return groupKind(type) === 'ClusterRole.rbac.authorization.k8s.io' && isJsonObject(manifest.aggregationRule);
}

/** The fields that this manifest leaves to the cluster. */
export function placeholdersIn(manifest: JsonObject, type: ResourceType): FieldPath[] {
  // The controller overwrites these rules whatever they are.
  if (isAggregatedRole(manifest, type)) return [['rules']];
  return filledIn(manifest, type).filter((path) => isBlank(dig(manifest, ...path)));
}

function filledIn(manifest: JsonObject, type: ResourceType): FieldPath[] {
  switch (groupKind(type)) {
    case 'MutatingWebhookConfiguration.admissionregistration.k8s.io':
    case 'ValidatingWebhookConfiguration.admissionregistration.k8s.io':
      return digObjects(manifest, 'webhooks').map((_, index) => ['webhooks', index, 'clientConfig', 'caBundle']);
    case 'CustomResourceDefinition.apiextensions.k8s.io':
      return [['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle']];
    case 'APIService.apiregistration.k8s.io':
      return [['spec', 'caBundle']];
    case 'PersistentVolumeClaim':
      return [['spec', 'volumeName']];
    case 'Service':
      return [['spec', 'clusterIP']];
    default:
      return [];
  }
}

function isBlank(value: Json | undefined): boolean {
  return value === null || value === '' || value === BLANK_BUNDLE;
}
