// How the commands that take no files find their set.
import type { Run } from '../../engine/run.js';
import { openSession, type Session, withStoredOptions } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import type { SetName } from '../../model/release.js';
import { setIdOf } from '../../model/scope.js';
import { chooseSet, listSets } from '../../releases/choose-set.js';
import { damageWarning, type History, parseHistory } from '../../releases/history.js';
import { commandLine, flagsOf, setNameOf } from '../../releases/set-name.js';
import { type NamespaceState, readNamespace } from '../../snapshot/cluster-info.js';
import { listInventories, readHistories } from '../../snapshot/sets.js';
import { namespaceProblem } from './connect.js';

export interface FoundSet {
  /** Its settings have the set's scope. */
  session: Session;
  set: SetName;
  history: History;
  namespace: NamespaceState;
  /** The histories of the namespace's other sets. */
  others: History[];
}

/** The namespace may be absent or terminating. */
export async function findSet(opened: Session): Promise<FoundSet> {
  const { command, settings } = opened;
  const isNamed = settings.wholeNamespace || (settings.inventory ?? settings.selector) !== undefined;
  const named = isNamed ? setNameOf(settings.scope) : undefined;
  const [namespace, histories, inventories] = await Promise.all([
    readNamespace(opened, settings.namespace),
    readHistories(opened, { namespace: settings.namespace, setId: setIdOf(settings.scope) }),
    // An earlier delete may have left an inventory, and no history. Repeating it must not turn on the neighbours.
    command === 'delete' && !named ? listInventories(opened, settings.namespace) : [],
  ]);
  const recorded = histories.map(({ set }) => set);
  const unrecorded = inventories.filter(({ name }) => !recorded.some((set) => set?.inventory === name));
  const known = [...recorded, ...unrecorded.map(({ name }) => ({ inventory: name }))];
  const choices = recorded.length === 0 && known.length > 0 ? [...known, {}] : known;
  // Nor must it go on to the cluster-scoped set that has the same selector.
  const set = (command === 'delete' && named) || chooseSet(named, choices, settings.namespace);
  if (command === 'delete' && !named && (set.inventory ?? set.selector)) {
    const cause = 'Once this set is gone, the same command means all that was applied to the namespace.';
    opened.notice('warning', `${cause} In a script, pass ${commandLine(flagsOf(set))}.`);
  }

  const session = withStoredOptions(opened, set);
  const address = { namespace: settings.namespace, setId: setIdOf(session.settings.scope) };
  const history = histories.find(({ setId }) => setId === address.setId) ?? parseHistory(address, undefined, []);
  const damage = damageWarning(history);
  if (damage) session.notice('warning', damage);
  return { session, set, history, namespace, others: histories.filter((other) => other !== history) };
}

/** Connects, and finds the set in a namespace that has to exist. `alongside` is a read that overlaps with that. */
export async function connectToSet<T>(run: Run, alongside: (session: Session) => Promise<T>): Promise<[FoundSet, T]> {
  const opened = await openSession(run);
  const [found, value] = await Promise.all([findSet(opened), alongside(opened)]);
  const problem = found.namespace === 'absent' && namespaceProblem(opened, found.namespace);
  if (problem) throw new DavitError([problem]);
  return [found, value];
}

export function noHistory({ others, history }: Pick<FoundSet, 'others' | 'history'>): string {
  const cause = `No release of this set is recorded in the namespace "${history.namespace}".`;
  return others.length > 0
    ? `${cause} These sets have releases there:\n${listSets(others.map(({ set }) => set))}`
    : `${cause} The next deploy records one, unless it has --history 0.`;
}
