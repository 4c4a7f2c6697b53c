// A set's history as it is kept in the cluster: one ConfigMap of headers, and Secrets with the parts of the bodies.
import { isJsonObject } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { Release, SetName } from '../model/release.js';
import { HISTORY_OF, HISTORY_PREFIX, SECRETS_DIGEST } from '../model/stored-keys.js';
import { type BodyRef, type Header, parseHeader } from './header.js';
import { parseSetName } from './set-name.js';

export interface HistoryAddress {
  namespace: string;
  setId: string;
}

export interface History extends HistoryAddress {
  /** Undefined until a deploy has recorded a release. */
  configMap?: KubeObject;
  /** Undefined if there is no ConfigMap, or that part of it is damaged. */
  set?: SetName;
  /** Oldest first. */
  headers: Header[];
  /** The revisions whose headers cannot be read. */
  damaged: number[];
  /** The metadata of its Secrets, or why they could not be listed. */
  parts: readonly KubeObject[] | { unreadable: string };
}

export const SET_KEY = 'set';
const RELEASE_KEY = /^release-([1-9]\d{0,14})$/;

export function releaseKey(revision: number): string {
  return `release-${revision}`;
}

export function historyName({ setId }: Pick<HistoryAddress, 'setId'>): string {
  return HISTORY_PREFIX + setId;
}

export function partNames(history: HistoryAddress, { id, parts }: BodyRef): string[] {
  return Array.from({ length: parts }, (_, i) => `${historyName(history)}-${id}-${i + 1}`);
}

export function parseHistory(
  { namespace, setId }: HistoryAddress,
  configMap: KubeObject | undefined,
  parts: History['parts'],
): History {
  const data = isJsonObject(configMap?.data) ? configMap.data : {};
  const entries = Object.entries(data)
    .flatMap(([key, json]) => {
      const revision = Number(RELEASE_KEY.exec(key)?.[1]);
      return revision ? { revision, header: parseHeader(String(json), revision) } : [];
    })
    .sort((a, b) => a.revision - b.revision);
  return {
    namespace,
    setId,
    configMap,
    set: configMap && parseSetName(String(data[SET_KEY]), namespace, setId),
    headers: entries.flatMap(({ header }) => header ?? []),
    damaged: entries.flatMap(({ revision, header }) => (header ? [] : revision)),
    parts,
  };
}

export function setIdIn({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[HISTORY_OF];
}

/** The highest revision, also if its header is damaged. It is 0 if there is none. */
export function lastRevision({ headers, damaged }: History): number {
  return Math.max(headers.at(-1)?.revision ?? 0, ...damaged);
}

/** The newest release. Undefined if there is none, or if its header is damaged. */
export function newestOf(history: History): Header | undefined {
  const last = history.headers.at(-1);
  return last?.revision === lastRevision(history) ? last : undefined;
}

export function listedParts({ parts }: History): readonly KubeObject[] {
  return 'unreadable' in parts ? [] : parts;
}

/** The Secrets of a release's body, if all of them exist. */
export function storedParts(history: History, { body }: Pick<Header, 'body'>): KubeObject[] | undefined {
  const listed = listedParts(history);
  if (body.parts === 0 || body.parts > listed.length) return undefined;
  const found = partNames(history, body).flatMap((name) => listed.find(({ metadata }) => metadata.name === name) ?? []);
  return found.length === body.parts ? found : undefined;
}

/** Only those who may read Secrets learn this, so it is no part of the header. */
export function secretsDigestOf(history: History, header: Header): string | undefined {
  return storedParts(history, header)?.[0]?.metadata.annotations?.[SECRETS_DIGEST];
}

export function damageWarning(history: History): string | undefined {
  const { damaged } = history;
  if (damaged.length === 0) return undefined;
  const keys = damaged.map(releaseKey).join(', ');
  return `ConfigMap/${historyName(history)} is damaged at ${keys}, so davit ignores what that recorded. Remove it there, or let later releases push it out.`;
}

/**
 * The public view of the headers. A release that was left open is still running only while its deploy holds the lock.
 * `lock` is undefined if the Lease could not be read.
 */
export function releasesOf(history: History, lock: { holder?: string } | undefined): Release[] {
  return history.headers.map((header) => {
    const { holder, sample: _sample, firstDeploy: _firstDeploy, digests: _digests, body: _body, ...rest } = header;
    const { idSeed: _idSeed, sourceDigest: _sourceDigest, resumes: _resumes, ...release } = rest;
    const mayBeRunning = lock ? lock.holder === holder : header === newestOf(history);
    return {
      ...release,
      status: release.status === 'running' && !mayBeRunning ? 'interrupted' : release.status,
      ...(!('unreadable' in history.parts) && { stored: storedParts(history, header) !== undefined }),
    };
  });
}
