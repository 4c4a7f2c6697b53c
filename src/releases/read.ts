import pLimit from 'p-limit';
import type { Connection } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import { DavitError, messageOf } from '../model/errors.js';
import type { KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { HISTORY_OF } from '../model/stored-keys.js';
import { type Body, decode } from './body.js';
import type { Header } from './header.js';
import {
  type History,
  type HistoryAddress,
  historyName,
  parseHistory,
  partNames,
  setIdIn,
  storedParts,
} from './history.js';

/** How many parts of a body are sent or fetched at once. */
export const PARTS_AT_ONCE = 4;

/** Two requests, side by side. It throws only if the ConfigMap cannot be read. */
export async function readHistory(connection: Connection, address: HistoryAddress): Promise<History> {
  const [configMap, parts] = await Promise.all([
    readHeaders(connection, address),
    listParts(connection, address.namespace, `${HISTORY_OF}=${address.setId}`),
  ]);
  return parseHistory(address, configMap, parts);
}

export async function readHeaders(
  { cluster, signal }: Connection,
  address: HistoryAddress,
): Promise<KubeObject | undefined> {
  const name = historyName(address);
  const configMap = await cluster.get(TYPES.configMap, { namespace: address.namespace, name }, { signal });
  if (!configMap || setIdIn(configMap) === address.setId) return configMap;
  throw new DavitError(`ConfigMap/${name} is not davit's history: it lacks the label ${HISTORY_OF}=${address.setId}.`);
}

/** Without the parts. Undefined if the account may not read it. */
export async function readHeadersIfAllowed(
  connection: Connection,
  address: HistoryAddress,
): Promise<History | undefined> {
  try {
    return parseHistory(address, await readHeaders(connection, address), []);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** The history of every set in a namespace. */
export async function listHistories(connection: Connection, namespace: string): Promise<History[]> {
  const { cluster, signal } = connection;
  const [configMaps, parts] = await Promise.all([
    cluster.list(TYPES.configMap, namespace, { labelSelector: HISTORY_OF, signal }),
    listParts(connection, namespace, HISTORY_OF),
  ]);
  return configMaps.flatMap((configMap) => {
    const setId = setIdIn(configMap) ?? '';
    if (configMap.metadata.name !== historyName({ setId })) return [];
    const own = 'unreadable' in parts ? parts : parts.filter((part) => setIdIn(part) === setId);
    return parseHistory({ namespace, setId }, configMap, own);
  });
}

async function listParts(
  { cluster, signal }: Connection,
  namespace: string,
  labelSelector: string,
): Promise<History['parts']> {
  try {
    return await cluster.list(TYPES.secret, namespace, { labelSelector, metadataOnly: true, signal });
  } catch (error) {
    signal.throwIfAborted();
    return { unreadable: hasStatus(error, 403) ? 'this account may not list Secrets' : messageOf(error) };
  }
}

/** A release's objects, or why they cannot be had. */
export async function readBody(
  { cluster, signal }: Connection,
  history: History,
  header: Header,
): Promise<Body | { unavailable: string }> {
  const { namespace, parts } = history;
  if ('unreadable' in parts) return { unavailable: parts.unreadable };
  if (!storedParts(history, header)) return { unavailable: 'they were not stored, or have been deleted' };
  const names = partNames(history, header.body);
  try {
    const get = (name: string) => cluster.get(TYPES.secret, { namespace, name }, { signal });
    const secrets = (await pLimit(PARTS_AT_ONCE).map(names, get)).flatMap((secret) => secret ?? []);
    return decode(secrets, header) ?? { unavailable: `their record, which begins in Secret/${names[0]}, is damaged` };
  } catch (error) {
    signal.throwIfAborted();
    return { unavailable: hasStatus(error, 403) ? 'this account may not read Secrets' : messageOf(error) };
  }
}
