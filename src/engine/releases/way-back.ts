import type { ResultEvent } from '../../model/events.js';
import { defaultTarget, isGood } from '../../releases/choose.js';
import { type History, newestOf, storedParts } from '../../releases/history.js';
import { commandLine, flagsOf, setNameOf } from '../../releases/set-name.js';
import { homeNamespaceOf, type Session } from '../session.js';

/** A command line for this run's set, which works whichever other sets its namespace has. */
export function commandFor(session: Session, command: string, ...flags: string[]): string {
  const { context, kubeconfig, scope } = session.settings;
  const file = typeof kubeconfig === 'string' ? ['--kubeconfig', kubeconfig] : [];
  const target = [homeNamespaceOf(session), context];
  return commandLine(['davit', command, ...target, ...flags, ...flagsOf(setNameOf(scope)), ...file]);
}

/** The way back from a newest release that is not good, if there is one. */
export function wayBack(session: Session, history: History): Pick<ResultEvent, 'rollbackCommand'> {
  const [newest, target] = [newestOf(history), defaultTarget(history)];
  if (!newest || isGood(newest) || !target || !storedParts(history, target)) return {};
  return { rollbackCommand: commandFor(session, 'rollback', '--to', String(target.revision)) };
}
