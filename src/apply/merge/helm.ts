// Passes an object from Helm to davit.
import { type KubeObject, type Metadata, refOf } from '../../model/object.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import type { HelmOrigin } from '../../model/write.js';
import { withoutAnnotations } from './declared.js';
import { touches } from './field-set.js';
import { LAST_APPLIED, lastAppliedOf, lastAppliedOrStub, readLastApplied } from './last-applied.js';
import {
  CLIENT_SIDE_MANAGER,
  isClientSide,
  type ManagedFieldsEntry,
  managedFieldsOf,
  transferOwnership,
} from './managers.js';
import type { MergeSchema } from './merge-schema.js';
import { threeWayMerge } from './three-way.js';

const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const HELM_CLAIM = [RELEASE_NAME, RELEASE_NAMESPACE];

/** Helm adds this to every object, and does not store it in the release's manifest. */
const ADDED_BY_HELM = { metadata: { labels: { 'app.kubernetes.io/managed-by': 'Helm' } } };

/** The release that the object's annotations name. Not the label managed-by=Helm, which charts set themselves. */
export function helmClaimOf({
  metadata: { annotations },
}: KubeObject): { name: string; namespace?: string } | undefined {
  const name = annotations?.[RELEASE_NAME];
  return name ? { name, namespace: annotations?.[RELEASE_NAMESPACE] } : undefined;
}

/** Helm's field manager has the name of its executable, which may be `helm3` or a program that embeds it. */
export function isHelms({ manager, subresource, fieldsV1 }: ManagedFieldsEntry): boolean {
  return !subresource && (manager === 'helm' || touches(fieldsV1, ['metadata', 'annotations', RELEASE_NAME]));
}

/**
 * The object as it would be if Helm's manifests had been applied client-side. With an `owner`, which is an inventory's
 * id, it is ready to be stored. Without, it is only the start of a merge, so its last-applied has no size limit.
 */
export function handedOver(live: KubeObject, origin: HelmOrigin, schema?: MergeSchema, owner?: string): KubeObject {
  const { namespace, name } = refOf(live);
  const identity: KubeObject = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name, namespace } };
  const versions = [readLastApplied(live) ?? {}, ...origin.manifests, ADDED_BY_HELM];
  const base = versions.reduce<KubeObject>((all, next) => threeWayMerge(undefined, next, all, schema), identity);

  const entries = managedFieldsOf(live).filter((entry) => isHelms(entry) || isClientSide(entry));
  const { metadata } = withoutAnnotations(live, ...HELM_CLAIM);
  const annotations: Metadata['annotations'] = {
    ...metadata.annotations,
    [LAST_APPLIED]: owner === undefined ? lastAppliedOf(base) : lastAppliedOrStub(base),
    ...(owner && { [OWNING_INVENTORY]: owner }),
  };
  const managedFields =
    entries.length > 0
      ? transferOwnership(live, entries, { manager: CLIENT_SIDE_MANAGER, operation: 'Update' })
      : metadata.managedFields;
  return { ...live, metadata: { ...metadata, annotations, managedFields } };
}
