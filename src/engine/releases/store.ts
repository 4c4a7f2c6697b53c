// The writes to a history. They bypass the write queue and the lock's check, since the last comes after the run has ended.
import pLimit from 'p-limit';
import { retryOnConflict } from '../../apply/retry.js';
import type { Connection } from '../../kube/cluster.js';
import { hasStatus } from '../../kube/errors.js';
import type { KubeObject } from '../../model/object.js';
import type { SetName } from '../../model/release.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import { HISTORY_OF } from '../../model/stored-keys.js';
import { historyGuard } from '../../plan/guards/own-objects.js';
import { partSecret } from '../../releases/body.js';
import { type BodyRef, bounded, type Header } from '../../releases/header.js';
import {
  type History,
  historyName,
  lastRevision,
  listedParts,
  parseHistory,
  partNames,
  releaseKey,
  SET_KEY,
} from '../../releases/history.js';
import { PARTS_AT_ONCE, readHeaders } from '../../releases/read.js';
import { expiredRevisions } from '../../releases/retention.js';
import { deleteObject } from '../delete-gate.js';

/** A header before it has its number. */
export type Draft = Omit<Header, 'revision'>;

export function ownHeader({ headers }: History, { holder }: Pick<Draft, 'holder'>): Header | undefined {
  return headers.find((header) => header.holder === holder);
}

/** Adds or updates this run's header, and forgets all but `keep` releases, in one write. */
export function putHeader(
  connection: Connection,
  known: History,
  set: SetName,
  draft: Draft,
  keep: number,
): Promise<History> {
  return update(connection, known, (history) => {
    const header = bounded({ revision: ownHeader(history, draft)?.revision ?? lastRevision(history) + 1, ...draft });
    const others = history.headers.filter(({ revision }) => revision !== header.revision);
    const headers = [...others, header].sort((a, b) => a.revision - b.revision);
    const expired = expiredRevisions({ ...history, headers }, keep);
    return {
      [SET_KEY]: JSON.stringify(set),
      [releaseKey(header.revision)]: JSON.stringify(header),
      ...Object.fromEntries(expired.map((revision) => [releaseKey(revision), null])),
    };
  });
}

export function removeHeader(connection: Connection, known: History, { revision }: Header): Promise<History> {
  return update(connection, known, () => ({ [releaseKey(revision)]: null }));
}

function update(
  { cluster, signal }: Connection,
  known: History,
  dataFor: (history: History) => Record<string, string | null>,
): Promise<History> {
  const address = { namespace: known.namespace, name: historyName(known) };
  const options = { signal, urgent: true };
  const withConfigMap = (configMap: KubeObject | undefined) => parseHistory(known, configMap, known.parts);

  return retryOnConflict(async (again) => {
    const history = again ? withConfigMap(await readHeaders({ cluster, signal }, known)) : known;
    const data = dataFor(history);
    if (history.configMap) {
      const patch = { metadata: { resourceVersion: history.configMap.metadata.resourceVersion }, data };
      return withConfigMap(await cluster.patch(TYPES.configMap, address, 'merge', patch, options));
    }
    const metadata = { ...address, labels: { [HISTORY_OF]: known.setId } };
    const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data };
    return withConfigMap(await cluster.create(TYPES.configMap, configMap, options));
  }, signal);
}

/** Creates the parts of a body that do not exist yet, and returns the metadata of all of them. */
export function putBody(
  { cluster, signal }: Connection,
  history: History & { configMap: KubeObject },
  { body, parts, digest }: { body: BodyRef; parts: readonly Buffer[]; digest: string },
): Promise<KubeObject[]> {
  return pLimit(PARTS_AT_ONCE).map(partNames(history, body), (name, i) =>
    retryOnConflict(async (again) => {
      const secret = partSecret(history, history.configMap, { name, bytes: parts[i] ?? Buffer.alloc(0), digest });
      // The name is random, so a Secret that has it is from an earlier attempt.
      const existing = again && (await cluster.get(TYPES.secret, { namespace: history.namespace, name }, { signal }));
      const { metadata } = existing || (await cluster.create(TYPES.secret, secret, { signal, urgent: true }));
      return { apiVersion: 'v1', kind: 'Secret', metadata };
    }, signal),
  );
}

/** Returns the history without these Secrets. */
export async function removeParts(
  connection: Connection,
  history: History,
  parts: readonly KubeObject[],
): Promise<History> {
  if (parts.length === 0) return history;
  await removeRecords(connection, TYPES.secret, parts);
  return { ...history, parts: listedParts(history).filter((part) => !parts.includes(part)) };
}

export async function removeRecords(
  { cluster, signal }: Connection,
  type: ResourceType,
  records: readonly KubeObject[],
) {
  const remove = (object: KubeObject) => deleteObject(cluster, historyGuard(type, object), { signal, urgent: true });
  await pLimit(PARTS_AT_ONCE).map(records, remove);
}

/** None, if they may not be listed. */
export function readQuotas({ cluster, signal }: Connection, namespace: string): Promise<KubeObject[]> {
  return cluster
    .list(TYPES.resourceQuota, namespace, { signal })
    .catch((error: unknown) => (hasStatus(error, 403, 404) ? [] : Promise.reject(error)));
}
