import type { Problem } from '../model/errors.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { formatSelector, matchesSelector } from '../model/selector.js';
import { readDirectives } from './annotations.js';
import { lateTargetOf } from './autoscalers.js';
import { generateName } from './family.js';
import { readHook } from './hooks.js';
import { explainUnknownKind, indexKinds, isCrd, type Kinds, typeOf, typesDefinedBy } from './kinds.js';
import { podlessDirectives } from './late-pods.js';

export interface ResolvedResources {
  resources: Resource[];
  /** Objects that the selector or their hook annotation left out. They are neither written nor pruned. */
  filtered: ObjectRef[];
  problems: Problem[];
  notices: Problem[];
}

export interface ResolveOptions {
  selectorAsFilter?: boolean;
  /** Accept cluster-scoped objects and other namespaces. */
  anywhere: boolean;
}

/** Checks everything that needs no live objects. Without `served` kinds, it checks only the annotations. */
export function resolveResources(
  manifests: Manifest[],
  served: Kinds | undefined,
  scope: Scope,
  options: ResolveOptions,
): ResolvedResources {
  const resolved: ResolvedResources = { resources: [], filtered: [], problems: [], notices: [] };
  const defined = indexKinds(manifests.flatMap(({ object }) => (isCrd(object) ? typesDefinedBy(object) : [])));
  const seen = new Map<string, Manifest>();

  for (const manifest of manifests) {
    const type = typeOf(manifest.object, defined) ?? (served && typeOf(manifest.object, served));
    const object = withNamespace(manifest.object, type, scope);
    if (options.selectorAsFilter && !matchesSelector(object, scope.selector)) {
      resolved.filtered.push(refOf(object));
      continue;
    }

    const { directives, problems } = readDirectives(manifest);
    const hook = readHook(object);
    if (hook && hook.use !== 'deploy' && !directives.phase) {
      const problem = problemAt(manifest, ['metadata', 'annotations', hook.annotation], hook.message);
      resolved[hook.use === 'skip' ? 'notices' : 'problems'].push(problem);
      resolved.filtered.push(refOf(object));
      continue;
    }
    resolved.problems.push(...problems, ...selectorProblems(manifest, scope));
    if (!type) {
      if (served) resolved.problems.push(problemAt(manifest, ['kind'], explainUnknownKind(object, served)));
      continue;
    }

    const ref = { ...refOf(object), name: object.metadata.name ?? generateName(object.metadata.generateName ?? '') };
    const misfit =
      (options.anywhere ? undefined : scopeProblem(manifest, type, scope)) ??
      duplicateProblem(manifest, seen.get(refKey(ref)));
    if (misfit) {
      resolved.problems.push(misfit);
      continue;
    }
    seen.set(refKey(ref), manifest);
    const hooked = hook?.use === 'deploy' ? hook.directives : {};
    resolved.resources.push({ manifest, object, ref, type, directives: { ...hooked, ...directives } });
  }
  for (const resource of resolved.resources) {
    resource.directives = { ...podlessDirectives(resource, resolved.resources), ...resource.directives };
    const target = lateTargetOf(resource, resolved.resources);
    if (target) resource.directives = { weight: target.directives.weight, ...resource.directives, phase: 'postdeploy' };
  }
  return resolved;
}

function withNamespace(object: KubeObject, type: ResourceType | undefined, scope: Scope): KubeObject {
  const { namespace, ...metadata } = object.metadata;
  if (type?.namespaced === false) return { ...object, metadata };
  return { ...object, metadata: { ...metadata, namespace: namespace || scope.namespace } };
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

function duplicateProblem(manifest: Manifest, first: Manifest | undefined): Problem | undefined {
  return (
    first &&
    problemAt(manifest, [], `it is also defined at ${first.source.file}:${first.source.line}. Keep one of them.`)
  );
}
