// What is kept of an object whose metadata was listed. Metadata can be as large as the object itself.
import { LAST_APPLIED, readLastApplied } from '../apply/merge/last-applied.js';
import { managedFieldsOf } from '../apply/merge/managers.js';
import { dig, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';

const MAX_LAST_APPLIED = 2048;

/** It still shows who wrote the object and when, and which object its last-applied annotation describes. */
export function briefMetadata(object: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  if (metadata.managedFields) metadata.managedFields = managedFieldsOf(object).map(({ fieldsV1: _, ...rest }) => rest);
  if (hasLongLastApplied(object)) metadata.annotations = { ...metadata.annotations, [LAST_APPLIED]: outlineOf(object) };
  return { ...object, metadata };
}

function hasLongLastApplied({ metadata }: KubeObject): boolean {
  return (metadata.annotations?.[LAST_APPLIED]?.length ?? 0) > MAX_LAST_APPLIED;
}

function outlineOf(object: KubeObject): string {
  const manifest = readLastApplied(object);
  if (!manifest) return 'corrupt';
  const [name, generateName, namespace] = ['name', 'generateName', 'namespace'].map((key) =>
    dig(manifest, 'metadata', key),
  );
  return stringifyJson({
    apiVersion: manifest.apiVersion,
    kind: manifest.kind,
    metadata: { name, generateName, namespace },
    // It tells a task from any other Pod.
    spec: { restartPolicy: dig(manifest, 'spec', 'restartPolicy') },
  });
}
