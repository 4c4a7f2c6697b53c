// A deploy must not delete what lets it, or the next one, reach the cluster.
import { digObjects, digString, type JsonObject } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { namespaceNameOf } from '../graph/aliases.js';
import type { LiveGraph } from '../graph/live.js';
import { isBinding, referencesOf } from '../graph/references.js';
import type { Change, Skip } from '../plan.js';
import type { Caller } from '../snapshot.js';

/** Skips the caller's ServiceAccount with its tokens and Namespace, its bindings, and the roles that they grant. */
export function callerGuard(
  caller: Caller | undefined,
  graph: LiveGraph,
  changes: readonly Change[],
): (object: KubeObject) => Skip | undefined {
  if (!caller) return () => undefined;
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(caller.username) ?? [];
  const grantsCaller = (object: KubeObject) =>
    isBinding(object) && digObjects(object, 'subjects').some((subject) => isCaller(subject, object, caller));
  const declared = changes.flatMap(({ object, action }) =>
    object && action !== 'recreate' && grantsCaller(object) ? object : [],
  );
  const isRenamed = (binding: KubeObject) =>
    declared.some(
      ({ roleRef, metadata }) =>
        metadata.namespace === binding.metadata.namespace && sameRole(roleRef, binding.roleRef),
    );
  const grants = new Set(
    graph.objects
      .filter((binding) => grantsCaller(binding) && !isRenamed(binding))
      .flatMap((binding) => [binding, ...graph.targetsOf(binding, 'uses')])
      .map(({ metadata }) => metadata.uid),
  );

  const isAccount = ({ kind, name, namespace: of }: { kind: string; name?: string; namespace?: string }) =>
    kind === 'ServiceAccount' && name === account && of === namespace;
  function reasonFor(object: KubeObject): string | undefined {
    if (grants.has(object.metadata.uid))
      return `it grants permissions to ${caller?.username}, which this deploy runs as`;
    if (!account) return undefined;
    if (isAccount({ ...object.metadata, kind: groupKind(object) })) return 'this deploy runs as that account';
    const isToken = groupKind(object) === 'Secret' && referencesOf(object).some(isAccount);
    if (isToken) return `it is a token of ServiceAccount/${account}, which this deploy runs as`;
    return namespaceNameOf(object) === namespace
      ? `it holds ServiceAccount/${account}, which this deploy runs as`
      : undefined;
  }
  return (object) => {
    const message = reasonFor(object);
    return message ? { guard: 'Caller', message: `${message}. If it should go, delete it with kubectl` } : undefined;
  };
}

function sameRole(a: KubeObject['roleRef'], b: KubeObject['roleRef']): boolean {
  return ['kind', 'name'].every((key) => digString(a, key) === digString(b, key));
}

function isCaller(subject: JsonObject, binding: KubeObject, { username, groups }: Caller): boolean {
  // No binding matters to these.
  if (groups.includes('system:masters')) return false;
  const name = digString(subject, 'name') ?? '';
  if (subject.kind === 'User') return name === username;
  // A binding for everyone is not there for the caller's sake.
  if (subject.kind === 'Group')
    return groups.includes(name) && !['system:authenticated', 'system:serviceaccounts'].includes(name);
  return username === `system:serviceaccount:${digString(subject, 'namespace') || binding.metadata.namespace}:${name}`;
}
