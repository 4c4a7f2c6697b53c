import type { Run } from '../../engine/run.js';
import { openSession, type Session } from '../../engine/session.js';
import { DavitError, type Problem } from '../../model/errors.js';
import type { Command } from '../../model/events.js';
import { type NamespaceState, readNamespace } from '../../snapshot/cluster-info.js';

export interface Connected {
  session: Session;
  namespaceLabels: Record<string, string>;
}

/** For a command with no manifests: connects, and checks the target namespace. */
export async function connectToNamespace(run: Run): Promise<Connected> {
  const session = await openSession(run);
  const namespace = await readNamespace(session, run.settings.namespace);
  const problem = namespaceProblem(session, namespace);
  if (problem) throw new DavitError([problem]);
  return { session, namespaceLabels: labelsOf(namespace) };
}

export function labelsOf(namespace: NamespaceState): Record<string, string> {
  return (typeof namespace === 'object' && namespace.metadata.labels) || {};
}

const REMEDIES: Partial<Record<Command, string>> = {
  deploy: ', or pass --create-namespace.',
  diff: ', or pass --create-namespace.',
  history: '.',
  status: '.',
  rollback: '.',
};

export function namespaceProblem({ cluster, settings, command }: Session, state: NamespaceState): Problem | undefined {
  const name = settings.namespace;
  if (state === 'absent') {
    const create = `run: kubectl --context ${cluster.context} create namespace ${name}`;
    const remedy = REMEDIES[command] ?? `, or ${create}`;
    return {
      message: `The namespace "${name}" does not exist in the context "${cluster.context}". Check the name${remedy}`,
    };
  }
  if (state === 'unknown' || !state.metadata.deletionTimestamp) return undefined;
  return { message: `The namespace "${name}" is being deleted. Wait until it is gone, and create it again.` };
}
