// The live values that a write would change. It uses no dry run, so a diff with and without one finds the same.
import { builtInSchema } from '../../apply/merge/client-side.js';
import { describeField } from '../../apply/merge/describe-field.js';
import { changedFields, differences } from '../../apply/merge/differences.js';
import { LAST_APPLIED, QBEC_LAST_APPLIED, readLastApplied } from '../../apply/merge/last-applied.js';
import { replacementBody } from '../../apply/merge/replacement.js';
import { isEmpty, without } from '../../apply/merge/values.js';
import { dig, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import type { KubeObject } from '../../model/object.js';
import { CONFIG_DIGESTS } from '../../model/stored-keys.js';
import type { Write } from '../../model/write.js';
import { digestsAnnotationOf } from '../config/stamps.js';
import { appliedLocally } from '../predict.js';

export interface Overwrite {
  path: FieldPath;
  /** The path with list items named by their keys, so that it holds if someone else inserts one. */
  place: string;
  /** Null for a field that is added. */
  live: Json;
}

const DIGESTS_PATH = ['spec', 'template', 'metadata', 'annotations', CONFIG_DIGESTS];

export function overwritesOf(write: Write, manager?: string): Overwrite[] {
  const { live, type } = write;
  if (!live || write.method === 'create') return [];
  const schema = builtInSchema(type);
  const target = appliedLocally(write, live, manager) ?? replaced(write, live);
  const [before, after] = [contentOf(live, write), contentOf(target, write)];
  const at = (object: JsonObject, path: FieldPath, value: Json) => ({
    path,
    place: describeField(object, path),
    live: value,
  });

  const set = changedFields(after, before, schema).flatMap(({ path, value, other }) =>
    other === undefined ? leavesOf(value, path).map((leaf) => at(after, leaf.path, null)) : at(after, path, other),
  );
  const removed = differences(before, after, schema)
    .flatMap(({ path, value, other }) => (other === undefined ? leavesOf(value, path) : []))
    .map(({ path, value }) => at(before, path, value));
  // Whether the pods are restarted for their configuration depends on it.
  const digests = digestsAnnotationOf(live);
  return [
    ...[...set, ...removed].filter(({ path }) => !isBookkeeping(`${path.at(-1)}`)),
    ...(digests === undefined ? [] : [at(before, DIGESTS_PATH, digests)]),
  ];
}

function replaced(write: Write, live: KubeObject): KubeObject {
  // A replace also drops the annotations of controllers, which they put back.
  const body = replacementBody(write, live);
  const applied = Object.keys(dig(readLastApplied(live), 'metadata', 'annotations') ?? {});
  const annotations = { ...without(live.metadata.annotations ?? {}, ...applied), ...body.metadata.annotations };
  return { ...body, metadata: { ...body.metadata, annotations } };
}

function contentOf(object: KubeObject, write: Write): JsonObject {
  const { labels, annotations, finalizers, ownerReferences } = object.metadata;
  const writesStatus = !write.type.hasStatus && write.object.status !== undefined;
  return {
    ...(writesStatus ? object : without(object, 'status')),
    metadata: { labels, annotations, finalizers, ownerReferences },
  };
}

/** A mapping counts by its fields, so that it makes no difference whether someone else has put one of theirs in it. */
function leavesOf(value: Json, path: FieldPath): { path: FieldPath; value: Json }[] {
  if (!isJsonObject(value) || typeof path.at(-1) === 'number') return [{ path, value }];
  if (isEmpty(value)) return /^(labels|annotations)$/.test(`${path.at(-1)}`) ? [] : [{ path, value }];
  return Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : leavesOf(item, [...path, key])));
}

/** These follow from the rest, or are random. */
function isBookkeeping(key: string): boolean {
  return key === LAST_APPLIED || key === QBEC_LAST_APPLIED || key.startsWith('state.davit/');
}
