// Tells the records of the release history from the objects of a set.

/** The label of every record. Its value is the id of the set. */
export const HISTORY_OF = 'state.davit/history-of';

export const isRecord = ({ metadata }) => metadata.labels?.[HISTORY_OF] !== undefined;

/** Whether a request that a proxy has seen reads or writes records. */
export function isForRecords({ method, path, query, body }) {
  if (!/\/(configmaps|secrets)(\/|$)/.test(path)) return false;
  if (method === 'POST') return isRecord(JSON.parse(body));
  return path.includes('/davit-history-') || Boolean(query.labelSelector?.startsWith(HISTORY_OF));
}
