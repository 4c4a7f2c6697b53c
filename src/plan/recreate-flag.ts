import type { Problem } from '../model/errors.js';
import { describeRef, groupKind, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { listSome } from '../model/text.js';

const FORM = /^(?:([^/]+)\/)?([^/]+)\/([^/]+)$/;

/** Finds the one object of the set that each `--recreate [NAMESPACE/]KIND/NAME` names. Gives their `refKey`. */
export function matchRecreated(
  values: readonly string[],
  resources: readonly Resource[],
  skipped: readonly Resource[] = [],
): { keys: Set<string>; problems: Problem[] } {
  const keys = new Set<string>();
  const problems: Problem[] = [];
  for (const value of values) {
    const [, namespace, kind = '', name] = FORM.exec(value) ?? [];
    const namesakes = resources.filter(
      ({ ref }) => ref.name === name && ref.namespace === (namespace ?? ref.namespace),
    );
    const spelt = (spell: (resource: Resource) => string[]) =>
      namesakes.filter((resource) => spell(resource).some((text) => text.toLowerCase() === kind.toLowerCase()));
    // `Service` is the core kind, even beside Knative's.
    const exact = spelt(({ type }) => [groupKind(type), groupKind({ ...type, kind: type.plural })]);
    const matches = exact.length > 0 ? exact : spelt(({ type }) => [type.kind, type.plural]);
    const [only] = matches;
    if (only && matches.length === 1 && skipped.includes(only))
      problems.push({
        message: `--recreate "${value}" names an object that --no-tasks skips. Remove one of the two flags.`,
      });
    else if (only && matches.length === 1) keys.add(refKey(only.ref));
    else problems.push({ message: `--recreate "${value}" ${explain(name !== undefined, matches, namesakes)}` });
  }
  return { keys, problems };
}

function explain(isWellFormed: boolean, matches: readonly Resource[], namesakes: readonly Resource[]): string {
  if (!isWellFormed) return 'is not KIND/NAME. Write it like Service/web.';
  const inFull = matches.map(({ ref }) => [ref.namespace || [], groupKind(ref), ref.name].flat().join('/'));
  if (matches.length > 0) return `matches several objects. Use one of: ${listSome(inFull)}.`;
  const others = namesakes.map(({ ref }) => describeRef(ref));
  return `is not in the manifests. ${others.length > 0 ? `They have ${listSome(others)}.` : 'Check its kind and name.'}`;
}
