// Converts a manifest to the form in which the API server stores it.
import { dig, isJsonObject, type JsonObject, setField } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { podSpecOf, withDependencyNames } from '../../workloads/pod-spec.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED } from './last-applied.js';
import { managedFieldsOf } from './managers.js';
import { placeholdersIn } from './placeholders.js';
import { isEmpty, without, withoutPaths, withValue } from './values.js';

const SET_BY_SERVER = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

/** The object that a write declares, with its name, davit's labels and annotations, and last-applied if given. */
export function declaredObject(write: Write, lastApplied?: string): KubeObject {
  const object = withDependencyNames(toStoredForm(write.object, write), write.stamps?.copies);
  const metadata = { ...object.metadata, name: write.name };
  const { labels = {}, annotations = {} } = write.stamps ?? {};
  if (!isEmpty(labels)) metadata.labels = { ...metadata.labels, ...labels };
  if (!isEmpty(annotations) || lastApplied || metadata.annotations) {
    const own = without(metadata.annotations ?? {}, LAST_APPLIED, QBEC_LAST_APPLIED);
    metadata.annotations = { ...own, ...annotations, ...(lastApplied && { [LAST_APPLIED]: lastApplied }) };
  }
  return withTemplateStamps({ ...object, metadata }, write);
}

export function withTemplateStamps(object: KubeObject, { stamps }: Write): KubeObject {
  if (!stamps?.templateAnnotations) return object;
  const path = ['spec', 'template', 'metadata', 'annotations'];
  const declared = dig(object, ...path) ?? {};
  // A value of the wrong type is left for the server to report.
  return isJsonObject(declared) ? withValue(object, path, { ...declared, ...stamps.templateAnnotations }) : object;
}

/** Removes the fields that the server ignores or fills in, and converts a Secret's `stringData` to `data`. */
export function toStoredForm<T extends JsonObject>(manifest: T, { type }: Write): T {
  const object: JsonObject = type.hasStatus ? without(manifest, 'status') : { ...manifest };
  if (isJsonObject(object.metadata)) object.metadata = without(object.metadata, ...SET_BY_SERVER);
  if (groupKind(type) === 'Secret') foldStringData(object);
  return withoutPaths(object, placeholdersIn(manifest, type)) as T;
}

function foldStringData(secret: JsonObject): void {
  const [data, stringData] = [secret.data ?? {}, secret.stringData ?? {}];
  // Values of the wrong type are sent unchanged, so that the server's error names the field that the user wrote.
  if (!isJsonObject(data) || !isJsonObject(stringData)) return;
  if (Object.values(stringData).some((value) => typeof value !== 'string' && value !== null)) return;
  const folded: JsonObject = {};
  for (const [key, value] of Object.entries(data)) {
    setField(folded, key, typeof value === 'string' ? value.replace(/[\r\n]/g, '') : value);
  }
  for (const [key, value] of Object.entries(stringData)) {
    setField(folded, key, typeof value === 'string' ? Buffer.from(value).toString('base64') : value);
  }
  secret.data = folded;
  delete secret.stringData;
}

/**
 * The live replica count, if the manifest omits it. Skips custom resources whose `replicas` is not used for scaling.
 */
export function replicasToKeep({ type, object }: Write, live: KubeObject): number | undefined {
  const count = dig(live, 'spec', 'replicas');
  if (typeof count !== 'number' || (dig(object, 'spec', 'replicas') ?? null) !== null) return undefined;
  const scales =
    !isCustomGroup(type.group) ||
    podSpecOf(object) ||
    managedFieldsOf(live).some((entry) => entry.subresource === 'scale');
  return scales ? count : undefined;
}

export function withReplicas(object: KubeObject, replicas: number | undefined): KubeObject {
  return replicas === undefined || !isJsonObject(object.spec)
    ? object
    : { ...object, spec: { ...object.spec, replicas } };
}

export function withoutAnnotations(object: KubeObject, ...names: string[]): KubeObject {
  const { annotations } = object.metadata;
  if (!annotations || !names.some((name) => name in annotations)) return object;
  return { ...object, metadata: { ...object.metadata, annotations: without(annotations, ...names) } };
}
