// Tells the release history, which davit keeps for itself, from the objects of a set.
const LABEL = 'state.davit/history-of';
const PREFIX = 'davit-history-';

export const isRecord = ({ metadata }) => metadata.labels?.[LABEL] !== undefined;

/** Whether a request is made for the history. Quotas are listed only to see whether it has room. */
export const isForRecord = ({ kind, name, labelSelector }) =>
  Boolean(name?.startsWith(PREFIX) || labelSelector?.startsWith(LABEL) || kind === 'ResourceQuota');

/** The headers in a history's ConfigMap, oldest first. */
export function headersIn(configMap) {
  return Object.entries(configMap?.data ?? {})
    .flatMap(([key, json]) => (key.startsWith('release-') ? JSON.parse(json) : []))
    .sort((a, b) => a.revision - b.revision);
}

/** The names of the Secrets that a header says its objects are in. */
export const partsOf = ({ metadata }, { body }) =>
  Array.from({ length: body.parts }, (_, i) => `${metadata.name}-${body.id}-${i + 1}`);
