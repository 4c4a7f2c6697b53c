// Builds a history from a short script.
import { parseHistory, partNames, releaseKey } from '../../src/releases/history.js';

export const ADDRESS = { namespace: 'shop', setId: 'namespace' };
const STATUSES = { '': 'success', '!': 'failure', '~': 'interrupted', '?': 'running' };

/**
 * One word for each release: a letter for its version, a digit if its Secrets are other ones, then `!` for a failure,
 * `~` for an interrupt or `?` if it is open, then `<N` if it is a rollback to release N, or `>N` if it was undone to N.
 */
export function headersOf(script, parts = 1) {
  return script
    .split(' ')
    .filter(Boolean)
    .map((word, i) => {
      const [, version, secrets, mark, to, restoredTo] = /^(\w)(\d?)([!~?]?)(?:<(\d+))?(?:>(\d+))?$/.exec(word);
      return {
        revision: i + 1,
        status: STATUSES[mark],
        startedAt: '2030-01-01T00:00:00.000Z',
        by: 'ci',
        images: [],
        tasks: [],
        options: {},
        ...(to && { rollback: { from: i, to: Number(to) } }),
        ...(restoredTo && { restoredTo: Number(restoredTo) }),
        holder: `run-${i + 1}`,
        digests: { input: version, lasting: version },
        body: { id: version + secrets, parts },
      };
    });
}

export function historyWith(headers, data = {}) {
  const entries = headers.map((header) => [releaseKey(header.revision), JSON.stringify(header)]);
  const parts = new Map(
    headers.flatMap(({ body }) =>
      partNames(ADDRESS, body).map((name) => [
        name,
        { metadata: { name, annotations: { 'state.davit/secrets': `digest${body.id.slice(1)}` } } },
      ]),
    ),
  );
  return parseHistory(ADDRESS, { metadata: {}, data: { ...Object.fromEntries(entries), ...data } }, [
    ...parts.values(),
  ]);
}

export const historyOf = (script, parts = 1) => historyWith(headersOf(script, parts));
