// A release as Helm 3 and 4 store it: one Secret or ConfigMap for each revision.
import { gunzipSync } from 'node:zlib';
import { DavitError } from '../../model/errors.js';
import { digObjects, digString, type Json, parseJson } from '../../model/json.js';
import { expandLists } from '../../model/lists.js';
import { describeRef, type KubeObject, refOf } from '../../model/object.js';
import { TextError } from '../../model/source-text.js';
import { readDocuments } from '../../model/yaml/documents.js';
import { HELM_DIALECT } from '../../model/yaml/values.js';
import { type Kinds, withNamespace } from '../kinds.js';
import type { LiveObject } from '../plan.js';

/** A live release that this deploy takes over. */
export interface HelmRelease {
  /** The metadata of all its revisions, oldest first. */
  records: readonly LiveObject[];
  /** In full: the record of the revision that was last deployed, or else of the newest. */
  deployed: KubeObject;
  /** The manifests of that revision and of the failed ones after it, which Helm may have applied in part. Oldest first. */
  manifests: readonly KubeObject[];
  hooks: readonly KubeObject[];
}

/** What a deploy with --chart knows of the Helm release that has its name. */
export interface HelmState {
  name: string;
  namespace: string;
  release?: HelmRelease;
  /** Its records could not be looked for, so only the claims on its objects show whether it is live. */
  isUnknown?: boolean;
}

const MAX_BYTES = 256 * 1024 * 1024;

export function recordSelector(name: string): string {
  return `owner=helm,name=${name}`;
}

export function revisionOf({ object }: LiveObject): number {
  return Number(object.metadata.labels?.version);
}

export function statusOf({ object }: LiveObject): string {
  return object.metadata.labels?.status ?? 'unknown';
}

/** The records whose manifests may be in the cluster. None if the release is uninstalled. */
export function liveRecords(records: readonly LiveObject[]): LiveObject[] {
  const start = records.findLastIndex((record) => ['deployed', 'uninstalled'].includes(statusOf(record)));
  return records.slice(Math.max(start, 0)).filter((record) => statusOf(record) !== 'uninstalled');
}

/** The stored release as Helm encodes it: gzipped JSON in base64. */
export function payloadOf(record: KubeObject): string {
  const stored = digString(record, 'data', 'release') ?? '';
  return record.kind === 'Secret' ? Buffer.from(stored, 'base64').toString() : stored;
}

export function readRecord(record: KubeObject, kinds: Kinds): Pick<HelmRelease, 'manifests' | 'hooks'> {
  const objectsIn = (holder: Json) =>
    [...readDocuments(digString(holder, 'manifest') ?? '', HELM_DIALECT)]
      .flatMap((document) => {
        if (document instanceof TextError) throw document;
        return [...expandLists(document.value)].map(([value]) => value).filter(isNamedObject);
      })
      .map((object) => withNamespace(object, kinds.find(refOf(object)), refOf(record).namespace));
  try {
    const zipped = Buffer.from(payloadOf(record), 'base64');
    const release = parseJson(gunzipSync(zipped, { maxOutputLength: MAX_BYTES }).toString());
    return { manifests: objectsIn(release), hooks: digObjects(release, 'hooks').flatMap(objectsIn) };
  } catch (cause) {
    const what = `Helm's record ${describeRef(refOf(record))} cannot be read, so davit cannot tell what the release holds.`;
    throw new DavitError(`${what} Deploy it once more with Helm, and then take it over.`, { cause });
  }
}

function isNamedObject(value: Json): value is KubeObject {
  return Boolean(digString(value, 'apiVersion') && digString(value, 'kind') && digString(value, 'metadata', 'name'));
}
