import type { Directives } from '../model/directives.js';
import type { Problem } from '../model/errors.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import { randomSuffix } from '../model/random.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { formatSelector, matchesSelector } from '../model/selector.js';
import { readDirectives } from './annotations.js';
import { lateTargetOf } from './autoscalers.js';
import { readHook } from './hooks.js';
import { explainUnknownKind, indexKinds, isCrd, type Kinds, typeOf, typesDefinedBy } from './kinds.js';
import { podlessDirectives } from './late-pods.js';

/** A member of the set: a manifest whose kind, namespace and name are settled. */
export interface Resource {
  manifest: Manifest;
  /** The manifest's object, with its namespace filled in or stripped. */
  object: KubeObject;
  ref: ObjectRef;
  type: ResourceType;
  directives: Directives;
}

export interface Declared {
  members: Resource[];
  /** Objects of the input that the selector or their hook left out. They are neither written nor pruned. */
  filtered: ObjectRef[];
  problems: Problem[];
  notices: Problem[];
}

export interface DeclareOptions {
  selectorAsFilter?: boolean;
  /** Accept cluster-scoped objects and other namespaces. */
  anywhere: boolean;
}

/** Checks all that can be checked without the live objects. With no `served` kinds, that is the annotations alone. */
export function resolveResources(
  manifests: Manifest[],
  served: Kinds | undefined,
  scope: Scope,
  options: DeclareOptions,
): Declared {
  const declared: Declared = { members: [], filtered: [], problems: [], notices: [] };
  const defined = indexKinds(manifests.flatMap(({ object }) => (isCrd(object) ? typesDefinedBy(object) : [])));
  const seen = new Map<string, Manifest>();

  for (const manifest of manifests) {
    const type = typeOf(manifest.object, defined) ?? (served && typeOf(manifest.object, served));
    const object = placed(manifest.object, type, scope);
    if (options.selectorAsFilter && !matchesSelector(object, scope.selector)) {
      declared.filtered.push(refOf(object));
      continue;
    }

    const { directives, problems } = readDirectives(manifest);
    const hook = readHook(object);
    if (hook && hook.use !== 'deploy' && !directives.phase) {
      const said = problemAt(manifest, ['metadata', 'annotations', hook.annotation], hook.message);
      declared[hook.use === 'skip' ? 'notices' : 'problems'].push(said);
      declared.filtered.push(refOf(object));
      continue;
    }
    declared.problems.push(...problems, ...selectorProblems(manifest, scope));
    if (!type) {
      if (served) declared.problems.push(problemAt(manifest, ['kind'], explainUnknownKind(object, served)));
      continue;
    }

    const ref = { ...refOf(object), name: object.metadata.name ?? drawName(object.metadata.generateName ?? '') };
    const unfit =
      (options.anywhere ? undefined : scopeProblem(manifest, type, scope)) ??
      twinProblem(manifest, seen.get(refKey(ref)));
    if (unfit) {
      declared.problems.push(unfit);
      continue;
    }
    seen.set(refKey(ref), manifest);
    const hooked = hook?.use === 'deploy' ? hook.directives : {};
    declared.members.push({ manifest, object, ref, type, directives: { ...hooked, ...directives } });
  }
  for (const member of declared.members) {
    member.directives = { ...podlessDirectives(member, declared.members), ...member.directives };
    const target = lateTargetOf(member, declared.members);
    if (target) member.directives = { weight: target.directives.weight, ...member.directives, phase: 'postdeploy' };
  }
  return declared;
}

function placed(object: KubeObject, type: ResourceType | undefined, scope: Scope): KubeObject {
  const { namespace, ...metadata } = object.metadata;
  if (type?.namespaced === false) return { ...object, metadata };
  return { ...object, metadata: { ...metadata, namespace: namespace || scope.namespace } };
}

/** As the server would, but only once, so that sending a create again cannot make a second object. */
function drawName(prefix: string): string {
  const alphabet = 'bcdfghjklmnpqrstvwxz2456789';
  return prefix.slice(0, 58) + randomSuffix(5, alphabet);
}

function selectorProblems(manifest: Manifest, { selector }: Scope): Problem[] {
  if (matchesSelector(manifest.object, selector)) return [];
  const message = `its labels do not match the selector ${formatSelector(selector)}. Add them, or pass --selector-as-filter to leave it out.`;
  return [problemAt(manifest, ['metadata', 'labels'], message)];
}

function scopeProblem(manifest: Manifest, type: ResourceType, scope: Scope): Problem | undefined {
  const kind = `${type.kind} (${apiVersionOf(type)})`;
  if (!scope.namespace) {
    return type.namespaced
      ? problemAt(manifest, ['kind'], `${kind} is namespaced. Deploy it with "davit deploy".`)
      : undefined;
  }
  if (!type.namespaced) {
    return problemAt(
      manifest,
      ['kind'],
      `${kind} is cluster-scoped. Pass --inventory NAME, or use "davit global-deploy".`,
    );
  }
  const { namespace } = manifest.object.metadata;
  if (!namespace || namespace === scope.namespace) return undefined;
  const message = `its namespace is "${namespace}", but this deploy targets "${scope.namespace}". Remove the line, or deploy to "${namespace}".`;
  return problemAt(manifest, ['metadata', 'namespace'], message);
}

function twinProblem(manifest: Manifest, twin: Manifest | undefined): Problem | undefined {
  return (
    twin && problemAt(manifest, [], `it is also defined at ${twin.source.file}:${twin.source.line}. Keep one of them.`)
  );
}
