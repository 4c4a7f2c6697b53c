import type { Run } from '../../engine/run.js';
import { homeNamespaceOf, openSession, type Session } from '../../engine/session.js';
import type { Input } from '../../manifests/read.js';
import { DavitError, type Problem, problemsOf } from '../../model/errors.js';
import type { Manifest } from '../../model/manifest.js';
import { groupKind, type ObjectRef } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { TYPES } from '../../model/resource-type.js';
import { sleep } from '../../model/time.js';
import { EJSON_KEYS } from '../../plan/guards/ownership.js';
import type { Kinds } from '../../plan/kinds.js';
import { impliedNamespace } from '../../plan/new-namespace.js';
import type { PlanOptions } from '../../plan/options.js';
import { type ResolvedResources, resolveResources } from '../../plan/resources.js';
import { discoverKinds, readNamespace } from '../../snapshot/cluster-info.js';
import { type Connected, labelsOf, namespaceProblem } from './connect.js';

/** The input, checked against the kinds that the cluster serves. Its problems have not been reported yet. */
export interface Loaded extends Connected, Omit<ResolvedResources, 'notices'>, Pick<PlanOptions, 'spares'> {
  kinds: Kinds;
  blankInputs: Input['blank'];
  /** Objects that a release says are the set's, for when a list or the inventory does not show them. */
  released?: readonly ObjectRef[];
  /** The target Namespace, if it does not exist yet and is to be created. It is one of the resources. */
  newNamespace?: Resource;
}

/** Input counts as slow if it is still being read this long after the cluster has answered. */
const SLOW_INPUT_MS = 100;

/** Reads the manifests while it connects. If the cluster cannot be used, it throws that with the input's problems. */
export async function load(run: Run, onSlowInput?: (session: Session) => Promise<void>): Promise<Loaded> {
  const { settings, signal, command } = run;
  const inputRead = new AbortController();
  const connecting = connect(run).then(
    async (connected) => {
      const isSlow =
        onSlowInput &&
        (await sleep(SLOW_INPUT_MS, inputRead.signal).then(
          () => true,
          () => false,
        ));
      if (isSlow) await onSlowInput(connected.session);
      return connected;
    },
    (error: unknown) => ({ problems: problemsOf(error) }),
  );
  const reading = run.host.readManifests({ ...settings, signal }).finally(() => inputRead.abort());
  const [input, connected] = await Promise.all([reading, connecting]);
  if ('session' in connected) await decrypt(connected.session, input);
  learnFrom(run, input.manifests);

  const anywhere = settings.inventory !== undefined || command === 'watch';
  const served = 'kinds' in connected ? connected.kinds : undefined;
  const { notices, ...resolved } = resolveResources(input.manifests, served, settings.scope, { ...settings, anywhere });
  for (const notice of input.notices) run.notice('warning', notice);
  for (const { level, ...notice } of notices) run.notice(level, notice);
  const problems = [...input.problems, ...resolved.problems];
  if ('problems' in connected) throw new DavitError([...connected.problems, ...problems]);
  if (problems.length + resolved.resources.length === 0) problems.push(emptyInputProblem(resolved));

  const { session, kinds, namespace } = connected;
  const isTarget = ({ ref }: Resource) => groupKind(ref) === 'Namespace' && ref.name === settings.namespace;
  const mayCreate = settings.createNamespace && command !== 'watch';
  if (namespace === 'absent' && mayCreate && !resolved.resources.some(isTarget))
    resolved.resources.unshift(impliedNamespace(settings.namespace));
  const newNamespace = namespace === 'absent' ? resolved.resources.find(isTarget) : undefined;
  const unusable = newNamespace ? undefined : namespaceProblem(session, namespace);
  if (unusable) throw new DavitError([unusable, ...problems]);
  return {
    ...resolved,
    problems,
    session,
    kinds,
    blankInputs: input.blank,
    namespaceLabels: labelsOf(namespace),
    newNamespace,
  };
}

/** Masks the values of Secrets from here on. */
export function learnFrom({ masker }: Run, manifests: readonly Manifest[]): void {
  for (const { object } of manifests) {
    masker.addSecret(object);
    masker.addNames([object.metadata.name ?? '', object.metadata.namespace ?? '']);
  }
}

async function connect(run: Run) {
  const session = await openSession(run);
  const [kinds, namespace] = await Promise.all([
    discoverKinds(session),
    readNamespace(session, run.settings.namespace),
  ]);
  return { session, namespace, kinds };
}

async function decrypt(session: Session, input: Input): Promise<void> {
  if (input.encrypted.length === 0) return;
  const { cluster, settings, masker, signal } = session;
  const { decryptEjson } = await import('../../manifests/ejson.js');
  try {
    const keys = await cluster.get(TYPES.secret, { namespace: homeNamespaceOf(session), name: EJSON_KEYS }, { signal });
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

function emptyInputProblem({ filtered }: Pick<ResolvedResources, 'filtered'>): Problem {
  const cause =
    filtered.length > 0 ? 'Every object of the input is filtered out or skipped' : 'The input holds no objects';
  return { message: `${cause}, which is what a broken pipe or a wrong path looks like. Check where it comes from.` };
}
