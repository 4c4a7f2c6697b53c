import { problemsOf, type Run } from '../engine/run.js';
import { openSession, type Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import type { Input } from '../manifests/read.js';
import { DavitError, type Problem } from '../model/errors.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { indexKinds, type Kinds } from '../plan/kinds.js';
import { EJSON_KEYS } from '../plan/prune/ownership-guards.js';
import { type Declared, type Resource, resolveResources } from '../plan/resources.js';

/** The input, checked against what the cluster serves. Its problems are still to be reported. */
export interface Loaded extends Omit<Declared, 'notices'> {
  session: Session;
  kinds: Kinds;
  blank: Input['blank'];
  namespaceLabels: Record<string, string>;
  /** The target Namespace, if it does not exist yet and the set declares it. */
  newNamespace?: Resource;
}

/** Reads the manifests while it connects. If the cluster cannot be used, it throws that with the input's problems. */
export async function load(run: Run): Promise<Loaded> {
  const { settings, signal, command } = run;
  const reaching = reach(run).catch((error: unknown) => ({ problems: problemsOf(error) }));
  const [input, reached] = await Promise.all([run.host.readManifests({ ...settings, signal }), reaching]);
  const session = 'session' in reached ? reached.session : undefined;
  if (session) await decrypt(session, input);
  for (const { object } of input.manifests) run.masker.addSecret(object);

  const anywhere = settings.inventory !== undefined || command === 'watch';
  const served = 'kinds' in reached ? reached.kinds : undefined;
  const { notices, ...declared } = resolveResources(input.manifests, served, settings.scope, { ...settings, anywhere });
  for (const notice of input.notices) run.notice('warning', notice);
  for (const notice of notices) run.notice('info', notice);
  const problems = [...input.problems, ...declared.problems];
  if ('problems' in reached) throw new DavitError([...reached.problems, ...problems]);
  if (problems.length + declared.members.length === 0) problems.push(emptiness(declared));

  const { kinds, namespace } = reached;
  const target = declared.members.find(({ ref }) => groupKind(ref) === 'Namespace' && ref.name === settings.namespace);
  const unusable = namespace === 'missing' && target ? undefined : namespaceProblem(reached.session, namespace);
  if (unusable) throw new DavitError([unusable, ...problems]);
  return {
    ...declared,
    problems,
    session: reached.session,
    kinds,
    blank: input.blank,
    namespaceLabels: labelsOf(namespace),
    newNamespace: namespace === 'missing' ? target : undefined,
  };
}

/** For a command that has no manifests: connects, and makes sure of the namespace. */
export async function enter(run: Run): Promise<Pick<Loaded, 'session' | 'namespaceLabels'>> {
  const session = await openSession(run);
  const namespace = await readNamespace(session);
  const unusable = namespaceProblem(session, namespace);
  if (unusable) throw new DavitError([unusable]);
  return { session, namespaceLabels: labelsOf(namespace) };
}

function labelsOf(namespace: NamespaceState): Record<string, string> {
  return (typeof namespace === 'object' && namespace.metadata.labels) || {};
}

async function reach(run: Run) {
  const session = await openSession(run);
  const [kinds, namespace] = await Promise.all([discoverKinds(session), readNamespace(session)]);
  return { session, namespace, kinds };
}

type NamespaceState = KubeObject | 'missing' | 'unknown';

async function readNamespace({ cluster, settings, signal }: Session): Promise<NamespaceState> {
  const name = settings.namespace;
  if (!name) return 'unknown';
  try {
    return (await cluster.get(TYPES.namespace, { namespace: '', name }, { signal })) ?? 'missing';
  } catch (error) {
    if (hasStatus(error, 403)) return 'unknown';
    throw error;
  }
}

function namespaceProblem({ cluster, settings }: Session, state: NamespaceState): Problem | undefined {
  const name = settings.namespace;
  if (state === 'missing') {
    const create = `kubectl --context ${cluster.context} create namespace ${name}`;
    return {
      message: `The namespace "${name}" does not exist in the context "${cluster.context}". Check the name, or run: ${create}`,
    };
  }
  if (state === 'unknown' || !state.metadata.deletionTimestamp) return undefined;
  return { message: `The namespace "${name}" is being deleted. Wait until it is gone, and create it again.` };
}

async function decrypt({ cluster, settings, masker, signal }: Session, input: Input): Promise<void> {
  if (input.encrypted.length === 0) return;
  const { decryptEjson } = await import('../manifests/ejson.js');
  try {
    const namespace = settings.namespace || cluster.defaultNamespace;
    const keys = await cluster.get(TYPES.secret, { namespace, name: EJSON_KEYS }, { signal });
    if (keys) masker.addSecret(keys);
    for (const file of input.encrypted) {
      const { manifests, problems } = await decryptEjson(file, keys, settings.scope.selector);
      input.manifests.push(...manifests);
      input.problems.push(...problems);
    }
  } catch (error) {
    input.problems.push(...problemsOf(error));
  }
}

export async function discoverKinds({ cluster, signal }: Session): Promise<Kinds> {
  const { types, unavailable } = await cluster.discover({ signal });
  return indexKinds(types, unavailable);
}

function emptiness({ filtered }: Pick<Declared, 'filtered'>): Problem {
  const cause =
    filtered.length > 0 ? 'Every object of the input is filtered out or skipped' : 'The input holds no objects';
  return { message: `${cause}, which is what a broken pipe or a wrong path looks like. Check what -f names.` };
}
