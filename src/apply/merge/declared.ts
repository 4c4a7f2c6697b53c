// A manifest, put into the terms in which the server stores it.
import { dig, isJsonObject, type JsonObject, setField } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Write } from '../../model/write.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED } from './last-applied.js';
import { managedFieldsOf } from './managers.js';
import { isEmpty, without } from './values.js';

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

/** What a write asks for, with its name, its stamps and, if one is given, the record. */
export function declaredObject(write: Write, record?: string): KubeObject {
  const object = toStoredForm(write.object, write);
  const metadata = { ...object.metadata, name: write.name };
  const { labels = {}, annotations = {} } = write.stamps ?? {};
  if (!isEmpty(labels)) metadata.labels = { ...metadata.labels, ...labels };
  if (!isEmpty(annotations) || record || metadata.annotations) {
    const own = without(metadata.annotations ?? {}, LAST_APPLIED, QBEC_LAST_APPLIED);
    metadata.annotations = { ...own, ...annotations, ...(record && { [LAST_APPLIED]: record }) };
  }
  return { ...object, metadata };
}

/** A manifest without what the server would ignore, and with a Secret's `stringData` as the `data` that it becomes. */
export function toStoredForm<T extends JsonObject>(manifest: T, { type }: Write): T {
  const object: JsonObject = type.hasStatus ? without(manifest, 'status') : { ...manifest };
  if (isJsonObject(object.metadata)) object.metadata = without(object.metadata, ...SET_BY_SERVER);
  if (groupKind(type) === 'Secret') foldStringData(object);
  return object as T;
}

function foldStringData(secret: JsonObject): void {
  const [data, stringData] = [secret.data ?? {}, secret.stringData ?? {}];
  // Anything ill-typed goes to the server as it is, to be refused under its own name.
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

/** The live replica count, if the manifest leaves it open. In some custom resources `replicas` is a mere setting. */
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
